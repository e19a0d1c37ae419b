"""Django's SQLite backend, set up for a server."""

import sqlite3
from typing import Any

from django.db.backends.sqlite3 import base
from filelock import FileLock

from recsite.core import data_folder, limits


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> sqlite3.Connection:
        # Switching a new file to WAL fails at once, with no waiting, if two processes try it.
        with FileLock(data_folder.folder("locks") / "connect"):
            connection = super().get_new_connection(conn_params)
            connection.execute("PRAGMA journal_mode = WAL")
        # An acknowledged write survives a power cut.
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute(f"PRAGMA journal_size_limit = {64 * limits.MB}")
        return connection
