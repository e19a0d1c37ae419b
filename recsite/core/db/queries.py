"""Running SQL directly, for paths where the ORM would cost more than the database."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections

Params = Sequence[Any] | Mapping[str, Any]


def fetch(sql: str, params: Params = ()) -> list[Any]:
    """The rows of a query."""
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall()


def execute(sql: str, params: Params = ()) -> int:
    """Run a statement, and return how many rows it changed."""
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.rowcount


def fetch_prepared(sql: str, params: Params = ()) -> list[Any]:
    """The rows of a statement that runs so often that its plan is worth keeping."""
    return fetch_together([sql], params)


def fetch_together(statements: Sequence[str], params: Params) -> list[Any]:
    """Run prepared statements in one round trip, and return the last one's rows."""
    backend: Any = connections[DEFAULT_DB_ALIAS]
    return backend.fetch_prepared(statements, params)
