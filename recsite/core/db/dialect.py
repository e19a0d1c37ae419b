"""The little SQL that differs between SQLite and Postgres."""

import json
import sys
from collections.abc import Iterable
from typing import Any

from django.db import connection
from django.db.models import Q


def is_postgres() -> bool:
    return connection.vendor == "postgresql"


def text_rows(values: Iterable[str]) -> tuple[str, Any]:
    """SQL for a table `given(value)` of any number of strings, and its one parameter."""
    table = "json_array_elements_text(%s::json)" if is_postgres() else "json_each(%s)"
    return f"{table} AS given", json.dumps(list(values), ensure_ascii=False)


def joined(column: str, separator: str) -> str:
    """SQL that joins a column's values into one string, which is NULL if there are none."""
    if is_postgres():
        return f"string_agg({column}::text, '{separator}')"
    return f"group_concat({column}, '{separator}')"


def starting_with(field: str, prefix: str) -> Q:
    """A case-sensitive prefix search that uses the field's unique index."""
    if is_postgres():
        return Q(**{f"{field}__startswith": prefix})
    return Q(**{f"{field}__gte": prefix, f"{field}__lte": prefix + chr(sys.maxunicode)})
