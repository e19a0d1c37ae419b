"""Preparing the database, and the little SQL that differs between SQLite and Postgres."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.models import Max, Model, Q, QuerySet
from filelock import FileLock

from recsite.core.progress import Progress
from recsite.core.storage import data_folder

MIGRATION_LOCK = 0x7265_6373
ROWS_PER_QUERY = 10_000

Params = Sequence[Any] | Mapping[str, Any]


def is_postgres() -> bool:
    return connection.vendor == "postgresql"


def fetch(sql: str, params: Params = ()) -> list[Any]:
    """Rows of a query. For hot paths, where the ORM would cost more than the database."""
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall()


def fetch_prepared(sql: str, values: Mapping[str, str | int]) -> list[Any]:
    """The same, for the few queries that most requests make. No value may hold a NUL."""
    wrapper: Any = connections[DEFAULT_DB_ALIAS]
    if wrapper.vendor == "postgresql" and (rows := wrapper.fetch_prepared(sql, values)) is not None:
        return rows
    # SQLite prepares queries by itself. On Postgres this raises the error that Django expects.
    return fetch(sql, values)


def execute(sql: str, params: Params = ()) -> int:
    """Run a statement, and return how many rows it changed."""
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.rowcount


def execute_together(statements: Sequence[str], params: Mapping[str, Any]) -> None:
    """Run frequent statements in one transaction, which on Postgres takes one round trip."""
    wrapper: Any = connections[DEFAULT_DB_ALIAS]
    is_alone = wrapper.vendor == "postgresql" and not wrapper.in_atomic_block
    if is_alone and wrapper.execute_prepared(statements, params):
        return
    with transaction.atomic():
        for statement in statements:
            execute(statement, params)


def text_rows(values: Iterable[str]) -> tuple[str, Any]:
    """SQL for a table `given(value)` of any number of strings, and its one parameter."""
    table = "json_array_elements_text(%s::json)" if is_postgres() else "json_each(%s)"
    return f"{table} AS given", json.dumps(list(values), ensure_ascii=False)


def joined(column: str, separator: str) -> str:
    """SQL that joins a column's values into one string, which is NULL if there are none."""
    if is_postgres():
        return f"string_agg({column}::text, '{separator}')"
    return f"group_concat({column}, '{separator}')"


def json_list_under(key: str, item: str) -> str:
    """SQL for the JSON `{key: [item]}`. The item is SQL too."""
    prefix = "jsonb_build" if is_postgres() else "json"
    return f"{prefix}_object('{key}', {prefix}_array({item}))"


def in_key_order(rows: QuerySet[Any, Any]) -> Iterator[Any]:
    """Every row of a `values_list("pk", …)`, in short queries that hold nothing open."""
    page = list(rows.order_by("pk")[:ROWS_PER_QUERY])
    while page:
        yield from page
        page = list(rows.filter(pk__gt=page[-1][0]).order_by("pk")[:ROWS_PER_QUERY])


def key_ranges(
    model: type[Model], size: int, progress: Progress, label: str
) -> Iterator[tuple[int, int]]:
    """Spans of primary keys, each after one key and up to another, that cover the table."""
    last = model._default_manager.aggregate(last=Max("pk", default=0))["last"]
    progress.step(label, total=last)
    for after in range(0, last, size):
        yield after, after + size
        progress.advance(size)


def starting_with(field: str, prefix: str) -> Q:
    """A case-sensitive prefix search that uses the field's unique index."""
    if is_postgres():
        return Q(**{f"{field}__startswith": prefix})
    return Q(**{f"{field}__gte": prefix, f"{field}__lte": prefix + chr(sys.maxunicode)})


def let_writers_pass() -> None:
    """Call between the transactions of a long job. Postgres queues its writers by itself."""
    if not is_postgres():
        connection.let_writers_pass()  # type: ignore[attr-defined]


def refresh_statistics() -> None:
    """After a large import, Postgres would plan for tables that were empty a minute ago."""
    if is_postgres():
        tables = map(connection.ops.quote_name, connection.introspection.django_table_names(True))
        execute(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}")


def keys_for(model: type[Model], public_ids: Sequence[str]) -> list[int]:
    """The primary keys of rows by their `public_id`, creating those that are missing.

    Call it while writing to the model's domain, so that nobody else creates them meanwhile.
    """
    table = model._meta.db_table
    given, values = text_rows(public_ids)
    keys = dict(
        fetch(f"SELECT public_id, t.id FROM {given} JOIN {table} t ON public_id = value", [values])
    )
    if missing := [each for each in dict.fromkeys(public_ids) if each not in keys]:
        given, values = text_rows(missing)
        insert = (
            f"INSERT INTO {table} (public_id) SELECT value FROM {given} RETURNING public_id, id"
        )
        keys.update(fetch(insert, [values]))
    return [keys[each] for each in public_ids]


def migrate() -> None:
    """Create or upgrade the tables, if they need it. Safe to call from several processes."""
    if not _is_up_to_date():
        with _migration_lock():
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _is_up_to_date() -> bool:
    from django.db.migrations.executor import MigrationExecutor

    from recsite.core import domains
    from recsite.core.models import Counter

    executor = MigrationExecutor(connection)
    pending = executor.migration_plan(executor.loader.graph.leaf_nodes())
    return not pending and Counter.objects.count() >= len(domains.every())


@contextmanager
def _migration_lock() -> Iterator[None]:
    if not is_postgres():
        with FileLock(data_folder.folder("locks") / "migrate"):
            yield
        return
    # Held by a transaction, since a pooler may move a session to another server connection.
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as other:
        other.set_autocommit(False)
        other.cursor().execute("SELECT pg_advisory_xact_lock(%s)", [MIGRATION_LOCK])
        yield
