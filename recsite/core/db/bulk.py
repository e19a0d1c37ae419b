"""Storing many rows at once."""

import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Field, Model

from recsite.core.db.dialect import is_postgres, text_rows
from recsite.core.db.queries import execute, fetch
lazy from recsite.core.db.postgres import binary_copy

# About twice as fast as one at a time, and far below the 32,766 values that SQLite takes.
ROWS_PER_STATEMENT = 200


def insert_many(model: type[Model], columns: Mapping[str, Any], on_conflict: str = "") -> int:
    """Insert rows in their order, within a transaction. Returns how many were added or changed.

    Each column is a NumPy array of numbers, in which NaN is NULL, or a list of the field's values.
    `on_conflict` is an ON CONFLICT clause. Without one, Postgres is about three times as fast.
    """
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields = [by_name[name] for name in columns]
    values = list(columns.values())
    table = connection.ops.quote_name(model._meta.db_table)
    if not is_postgres() or len(values[0]) <= ROWS_PER_STATEMENT:
        return _insert_values(table, fields, values, on_conflict)
    if not on_conflict:
        return _copy(table, fields, values)
    # COPY has no ON CONFLICT. The table goes with the transaction, as a pooler requires.
    arriving, names = f"arriving_{uuid.uuid4().hex}", _names(fields)
    execute(
        f"CREATE TEMPORARY TABLE {arriving} ON COMMIT DROP"
        f" AS SELECT {names} FROM {table} WITH NO DATA"
    )
    _copy(arriving, fields, values)
    return execute(f"INSERT INTO {table} ({names}) SELECT {names} FROM {arriving} {on_conflict}")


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


def let_writers_pass() -> None:
    """Call between the transactions of a long job. Postgres queues its writers by itself."""
    if not is_postgres():
        connection.let_writers_pass()  # type: ignore[attr-defined]


def refresh_statistics() -> None:
    """After a large import, Postgres would plan for tables that were empty a minute ago."""
    if is_postgres():
        tables = map(connection.ops.quote_name, connection.introspection.django_table_names(True))
        execute(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}")


def _insert_values(table: str, fields: list[Field], columns: list[Any], on_conflict: str) -> int:
    width = len(fields)
    cells: list[Any] = [None] * (len(columns[0]) * width)
    for place, (field, column) in enumerate(zip(fields, columns, strict=True)):
        cells[place::width] = _stored(field, column)
    # OR FAIL spares SQLite a journal for each statement. An error undoes the transaction.
    insert = f"INSERT{'' if is_postgres() else ' OR FAIL'} INTO {table} ({_names(fields)}) VALUES"
    step, row = ROWS_PER_STATEMENT * width, f"({', '.join(['%s'] * width)})"
    whole, changed = len(cells) - len(cells) % step, 0
    with connection.cursor() as cursor:
        for start, end, size in ((0, whole, step), (whole, len(cells), len(cells) - whole)):
            if start < end:
                cursor.executemany(
                    f"{insert} {', '.join([row] * (size // width))} {on_conflict}",
                    (cells[at : at + size] for at in range(start, end, size)),  # type: ignore[arg-type]
                )
                changed += cursor.rowcount
    return changed


def _copy(table: str, fields: list[Field], columns: list[Any]) -> int:
    are_arrays = not any(isinstance(column, list) for column in columns)
    form = "binary" if are_arrays else "text"
    statement = f"COPY {table} ({_names(fields)}) FROM STDIN (FORMAT {form})"
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(statement) as copy,
    ):
        if are_arrays:
            copy.write(binary_copy.encode([each.db_type(connection) for each in fields], columns))
        else:
            for row in zip(*map(_stored, fields, columns, strict=True), strict=True):
                copy.write_row(row)
    return len(columns[0])


def _stored(field: Field, column: Any) -> list[Any]:
    """A column's values as the database takes them."""
    if isinstance(column, list):
        backend = connections[DEFAULT_DB_ALIAS]
        return [field.get_db_prep_save(value, backend) for value in column]
    if column.dtype.kind == "f":
        return [None if value != value else value for value in column.tolist()]
    return column.tolist()


def _names(fields: list[Field]) -> str:
    return ", ".join(connection.ops.quote_name(str(field.column)) for field in fields)
