"""Django's Postgres backend, for connections that stay open and may go through a pooler.

A pooler gives each transaction any of its server connections, so nothing here relies on a session.
"""

import select
import time
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg.errors import DuplicatePreparedStatement, InvalidSqlStatementName

from recsite.core import limits
from recsite.core.errors import UnavailableError

# A connection that was in use this recently is taken to be sound.
TRUSTED_SECONDS = 0.02
# Compiling a query takes longer than any of ours saves by it.
ROLE_SETTINGS = {"lock_timeout": f"{limits.LOCK_WAIT_SECONDS}s", "jit": "off"}
ROLE_SETTINGS_LOCK = 0x7265_6374


class DatabaseWrapper(base.DatabaseWrapper):
    _last_checked = 0.0

    def init_connection_state(self) -> None:
        super().init_connection_state()
        # A cursor that runs the same statement again keeps its adapters.
        self._cursors: dict[str, psycopg.Cursor[Any]] = {}
        # After a rollback psycopg would send DEALLOCATE ALL, which breaks every client of
        # PgBouncer 1.21. Our statements outlive a rollback, and it has no option to keep them.
        self.connection._prepared.clear = lambda: False

    def store_role_settings(self) -> None:
        """Make ours the role's defaults in this database, wherever the operator has chosen none."""
        with self.cursor() as cursor:
            cursor.execute(
                "SELECT name, quote_ident(current_database()) FROM pg_settings"
                " WHERE name = ANY(%s) AND source = 'default'"
                " AND current_setting('transaction_read_only') = 'off'",
                [list(ROLE_SETTINGS)],
            )
            for name, database in cursor.fetchall():
                setting = f"SET {name} = '{ROLE_SETTINGS[name]}'"
                # A default reaches only later sessions, so this one is set too.
                cursor.execute(
                    f"{setting}; SELECT pg_advisory_xact_lock({ROLE_SETTINGS_LOCK});"
                    f" ALTER ROLE SESSION_USER IN DATABASE {database} {setting}"
                )

    def fetch_prepared(self, statements: Sequence[str], params: Any) -> list[Any]:
        """The last statement's rows. Several go in one pipeline."""
        self.ensure_connection()
        link = self.connection
        # For these statements only: psycopg would otherwise keep the text of the ORM's queries.
        link.prepare_threshold = 0
        with self.wrap_database_errors:
            try:
                with link.pipeline() if len(statements) > 1 else nullcontext():
                    for sql in statements:
                        cursor = self._cursor_for(sql).execute(sql, params)
            except (DuplicatePreparedStatement, InvalidSqlStatementName) as error:
                raise UnavailableError(
                    "The database's pooler loses prepared statements."
                    " PgBouncer needs version 1.21 or later, and max_prepared_statements = 200."
                ) from error
            finally:
                link.prepare_threshold = None
            if self.queries_logged:
                self.queries_log.append({"sql": "; ".join(statements), "time": "0"})
            return cursor.fetchall() if cursor.rownumber is not None else []

    def _cursor_for(self, sql: str) -> psycopg.Cursor[Any]:
        if sql not in self._cursors:
            self._cursors[sql] = psycopg.Cursor(self.connection)
        return self._cursors[sql]

    def chunked_cursor(self) -> Any:
        """A server-side cursor that outlived its transaction would be left on another's session."""
        return super().chunked_cursor() if self.in_atomic_block else self.cursor()

    def close_if_unusable_or_obsolete(self) -> None:
        """Django calls this around each request. Its own health check costs a round trip."""
        before, self._last_checked = self._last_checked, time.monotonic()
        if self._last_checked - before > TRUSTED_SECONDS and self._has_hung_up():
            self.close()
        super().close_if_unusable_or_obsolete()

    def _has_hung_up(self) -> bool:
        """All that an idle connection is sent is a farewell: for a restart, or an idle timeout."""
        if not self.connection or self.connection.closed:
            return False
        socket = select.poll()
        socket.register(self.connection, select.POLLIN)
        return bool(socket.poll(0))
