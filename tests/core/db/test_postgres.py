import select
import time

import pytest
from django.db import OperationalError, close_old_connections, connection, transaction

from recsite.core import db
from recsite.core.db import schema
from recsite.core.db.postgres.base import TRUSTED_SECONDS
from recsite.core.errors import UnavailableError
from recsite.environment import Environment

on_postgres = pytest.mark.skipif(connection.vendor != "postgresql", reason="needs Postgres")


@on_postgres
def test_a_read_only_postgres_is_an_outage_for_writes_alone(api):
    db.execute("SET default_transaction_read_only = on")
    statuses = [api("PUT", "users/ann/likes/1").status_code, api("GET", "users").status_code]
    connection.close()
    assert statuses == [503, 200]


@on_postgres
def test_a_connection_is_replaced_only_when_postgres_has_dropped_it(site):
    def backend():
        close_old_connections()
        return db.fetch("SELECT pg_backend_pid()")

    first = backend()
    assert backend() == first
    db.execute("SET idle_session_timeout = 1")
    assert select.select([connection.connection], [], [], 30)[0]
    time.sleep(TRUSTED_SECONDS)
    assert backend() != first


@on_postgres
def test_a_prepared_query_keeps_text_as_text_and_reports_an_outage(site):
    sql = "SELECT %(text)s::text, %(number)s::int + 1, NULL WHERE %(number)s::int > 0"
    text = "it's \\ 100% $1 张"
    assert db.fetch_prepared(sql, {"text": text, "number": 1}) == [(text, 2, None)]
    assert db.fetch_prepared(sql, {"number": 0, "text": ""}) == []
    with pytest.raises(OperationalError):
        db.fetch_prepared("SELECT pg_terminate_backend(pg_backend_pid())")
    connection.close()


@on_postgres
def test_a_rollback_deallocates_nothing_as_the_first_pgbouncer_to_prepare_requires(site):
    connection.close()
    db.fetch_prepared("SELECT 'kept'")
    with transaction.atomic():
        with transaction.atomic():
            transaction.set_rollback(True)
        transaction.set_rollback(True)
    assert db.fetch("SELECT statement FROM pg_prepared_statements") == [("SELECT 'kept'",)]


@on_postgres
def test_a_pooler_that_loses_prepared_statements_is_named(site):
    db.fetch_prepared("SELECT 1")
    db.execute("DEALLOCATE ALL")
    with pytest.raises(UnavailableError, match="max_prepared_statements"):
        db.fetch_prepared("SELECT 1")
    connection.close()


@on_postgres
def test_every_new_session_has_a_lock_timeout_and_the_operators_own_is_kept(site):
    def timeout_after_a_start():
        connection.close()
        schema.migrate()
        connection.close()
        return db.fetch("SHOW lock_timeout")[0][0]

    role = f"ALTER ROLE SESSION_USER IN DATABASE {connection.settings_dict['NAME']}"
    db.execute(f"{role} SET lock_timeout = '7s'")
    assert timeout_after_a_start() == "7s"
    db.execute(f"{role} RESET ALL")
    assert timeout_after_a_start() == "30s"


def test_postgres_connections_are_probed_unless_the_url_says_otherwise():
    url = "postgres://host/name?keepalives_idle=600"
    options = Environment({"DATABASE_URL": url}).database()["OPTIONS"]
    assert (options["keepalives_idle"], options["keepalives_count"]) == (600, 3)
