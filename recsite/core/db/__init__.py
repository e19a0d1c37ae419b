"""SQL beside the ORM, which works alike on SQLite, on Postgres, and through a pooler."""

from recsite.core.db.bulk import insert_many, keys_for, let_writers_pass, refresh_statistics
from recsite.core.db.dialect import is_postgres, joined, starting_with, text_rows
from recsite.core.db.paging import in_key_order, key_ranges
from recsite.core.db.queries import execute, fetch, fetch_prepared, fetch_together

__all__ = [
    "execute",
    "fetch",
    "fetch_prepared",
    "fetch_together",
    "in_key_order",
    "insert_many",
    "is_postgres",
    "joined",
    "key_ranges",
    "keys_for",
    "let_writers_pass",
    "refresh_statistics",
    "starting_with",
    "text_rows",
]
