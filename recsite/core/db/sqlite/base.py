"""Django's SQLite backend, set up for a server."""

import fcntl
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from typing import IO, Any

from django.conf import settings
from django.db.backends.sqlite3 import base, features, schema
from django.db.models import CompositePrimaryKey, Model

from recsite.core import limits
from recsite.core.storage import data_folder, locks

LONGEST_YIELD_SECONDS = 1
POLL_SECONDS = 0.001
WAITING = "waiting-to-write"


class SchemaEditor(schema.DatabaseSchemaEditor):
    def table_sql(self, model: type[Model]) -> tuple[str, list[Any]]:
        """A table with a composite key is stored in that key's order, and needs no second index."""
        sql, params = super().table_sql(model)
        is_composite = isinstance(model._meta.pk, CompositePrimaryKey)
        return sql + " WITHOUT ROWID" * is_composite, params


class DatabaseFeatures(features.DatabaseFeatures):
    # For RETURNING. Django refuses an older one when it connects.
    minimum_database_version = (3, 35)


class DatabaseWrapper(base.DatabaseWrapper):
    SchemaEditorClass = SchemaEditor
    features_class = DatabaseFeatures

    def get_new_connection(self, conn_params: dict[str, Any]) -> sqlite3.Connection:
        # Switching a new file to WAL fails at once, with no waiting, if two processes try it.
        with locks.file_lock("connect"):
            connection = super().get_new_connection(conn_params)
            connection.execute("PRAGMA journal_mode = WAL")
        # An acknowledged write survives a power cut.
        connection.execute("PRAGMA synchronous = FULL")
        # An erased user's rows are overwritten, not just marked as free.
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute(f"PRAGMA journal_size_limit = {64 * limits.MB}")
        return connection

    def _start_transaction_under_autocommit(self) -> None:
        with (settings.DATA_DIR / "locks" / WAITING).open("a") as waiting:
            _try_to_lock(waiting, fcntl.LOCK_SH)
            super()._start_transaction_under_autocommit()  # type: ignore[misc]

    def fetch_prepared(self, statements: Sequence[str], params: Any) -> list[Any]:
        """The last statement's rows. SQLite prepares by itself, and has no round trips to save."""
        with self.cursor() as cursor:
            for sql in statements:
                cursor.execute(sql, params)
            return cursor.fetchall()

    def empty_log(self) -> None:
        """The write-ahead log is reused from its start, so erased rows can last in its tail.

        Writers wait while this waits for readers, so it soon gives way to a long one.
        """
        name = self.settings_dict["NAME"]
        with closing(sqlite3.connect(name, timeout=LONGEST_YIELD_SECONDS)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def let_writers_pass(self) -> None:
        """SQLite's writers poll for its one lock, so a run of transactions would starve them."""
        time.sleep(POLL_SECONDS)
        with (data_folder.folder("locks") / WAITING).open("a") as waiting:
            _try_to_lock(waiting, fcntl.LOCK_EX)


def _try_to_lock(file: IO[str], mode: int) -> None:
    """This lock only makes the turns fair, so after a while we go on without it."""
    deadline = time.monotonic() + LONGEST_YIELD_SECONDS
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            fcntl.flock(file, mode | fcntl.LOCK_NB)
            return
        time.sleep(POLL_SECONDS)
