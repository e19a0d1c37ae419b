"""What is particular to SQLite, and to Postgres."""

import select
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from django.db import (
    NotSupportedError,
    OperationalError,
    close_old_connections,
    connection,
    transaction,
)

from recsite.core import tasks
from recsite.core.api import keys
from recsite.core.db import database
from recsite.core.db.postgres.base import TRUSTED_SECONDS
from recsite.core.models import ImportedFile
from recsite.core.progress import Progress
from recsite.core.snapshots import changes
from recsite.environment import Environment

on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="needs SQLite")
on_postgres = pytest.mark.skipif(connection.vendor != "postgresql", reason="needs Postgres")


@on_sqlite
def test_a_sqlite_without_returning_is_refused_by_name(monkeypatch):
    monkeypatch.setattr(connection, "get_database_version", lambda: (3, 34, 1))
    with pytest.raises(NotSupportedError, match=r"SQLite 3\.35 or later is required"):
        connection.check_database_version_supported()


@on_sqlite
def test_a_deleted_row_leaves_sqlites_files_at_the_next_clean_up(site):
    def is_on_disk():
        path = Path(connection.settings_dict["NAME"])
        return any(b"forget-me" in Path(f"{path}{end}").read_bytes() for end in ("", "-wal"))

    ImportedFile.objects.create(digest="forget-me").delete()
    assert is_on_disk()
    tasks.clean_up.function(Progress())
    assert not is_on_disk()


@on_sqlite
def test_the_clean_up_gives_way_to_a_backup(site):
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as reader:
        reader.executescript("BEGIN; SELECT * FROM core_counter")
        ImportedFile.objects.create(digest="later")
        began = time.monotonic()
        tasks.clean_up.function(Progress())
    assert time.monotonic() - began < connection.settings_dict["OPTIONS"]["timeout"] / 2


@on_postgres
def test_a_read_only_postgres_is_an_outage_for_writes_alone(api):
    database.execute("SET default_transaction_read_only = on")
    statuses = [api("PUT", "users/ann/likes/1").status_code, api("GET", "users").status_code]
    connection.close()
    assert statuses == [503, 200]


@on_postgres
def test_a_connection_is_replaced_only_when_postgres_has_dropped_it(site):
    def backend():
        close_old_connections()
        return database.fetch("SELECT pg_backend_pid()")

    first = backend()
    assert backend() == first
    database.execute("SET idle_session_timeout = 1")
    assert select.select([connection.connection], [], [], 30)[0]
    time.sleep(TRUSTED_SECONDS)
    assert backend() != first


@on_postgres
def test_a_prepared_query_outlives_its_statement_and_reports_an_outage(site):
    sql = "SELECT %(text)s::text, %(number)s::int + 1, NULL WHERE %(number)s::int > 0"
    text = "it's \\ 100% $1 张"
    assert database.fetch_prepared(sql, {"text": text, "number": 1}) == [(text, 2, None)]
    assert database.fetch_prepared(sql, {"number": 0, "text": ""}) == []
    database.execute("DEALLOCATE ALL")
    assert database.fetch_prepared(sql, {"number": 2, "text": ""}) == [("", 3, None)]
    with pytest.raises(OperationalError):
        database.fetch_prepared("SELECT pg_terminate_backend(pg_backend_pid())", {})
    connection.close()


@on_postgres
def test_the_key_check_stops_scanning_the_log_once_that_has_grown(tally, monkeypatch):
    def scans_the_log():
        held = changes.state(tally.name).number - 1
        with transaction.atomic():
            count = "SELECT seq_scan FROM pg_stat_xact_user_tables WHERE relname = 'core_change'"
            before = database.fetch(count)
            assert keys.check(key, tally.name, held)[1].latest
            return database.fetch(count) != before

    key = keys.create_key("tests", "read")
    tally.add()
    database.refresh_statistics()
    assert scans_the_log()
    database.execute(
        "INSERT INTO core_change SELECT 'tally', n, '{}', 0, false, now()"
        " FROM generate_series(2, 3000) n; UPDATE core_counter SET number = 3000"
    )
    monkeypatch.setattr("recsite.core.db.postgres.base.PLAN_KEPT_SECONDS", 0)
    assert not scans_the_log()


@on_postgres
@pytest.mark.parametrize("method", ["PUT", "DELETE"])
def test_an_opinion_takes_one_round_trip_after_the_key_check(
    api, method, django_assert_num_queries
):
    with django_assert_num_queries(2):
        assert api(method, "users/ann/likes/1").status_code == 204


def test_postgres_connections_are_probed_unless_the_url_says_otherwise():
    url = "postgres://host/name?keepalives_idle=600"
    options = Environment({"DATABASE_URL": url}).database()["OPTIONS"]
    assert (options["keepalives_idle"], options["keepalives_count"]) == (600, 3)
