"""Django's Postgres backend, for connections that stay open."""

import select
import time
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

from django.db.backends.postgresql import base
from psycopg.adapt import Transformer
from psycopg.pq import ExecStatus

# A connection that was in use this recently is taken to be sound.
TRUSTED_SECONDS = 0.02
# A plan that scans a small table would otherwise go on scanning it, however it grew.
PLAN_KEPT_SECONDS = 2


class DatabaseWrapper(base.DatabaseWrapper):
    _last_checked = _last_planned = 0.0

    def init_connection_state(self) -> None:
        """Our frequent queries are look-ups, which take longer to plan or compile than to run."""
        super().init_connection_state()
        self._prepared: dict[str, tuple[bytes, Any]] = {}
        with self.wrap_database_errors:
            self.connection.execute("SET jit = off; SET plan_cache_mode = force_generic_plan")

    def fetch_prepared(self, sql: str, values: Mapping[str, str | int]) -> list[Any] | None:
        """Rows from one call into libpq, or None if that fails.

        A cursor lets other threads in several times a query, which costs a fifth of a request.
        """
        self.ensure_connection()
        with self.wrap_database_errors:
            if (now := time.monotonic()) > self._last_planned + PLAN_KEPT_SECONDS:
                self._last_planned = now
                self.connection.pgconn.exec_(b"DISCARD PLANS")
            name, reader = self._prepared.get(sql) or self._prepare(sql, values)
            texts = [str(values[key]).encode() for key in sorted(values)]
            result = self.connection.pgconn.exec_prepared(name, texts)
        if result.status != ExecStatus.TUPLES_OK:
            del self._prepared[sql]
            return None
        if self.queries_logged:
            self.queries_log.append({"sql": sql, "time": "0"})
        reader.set_pgresult(result)
        return reader.load_rows(0, result.ntuples, tuple)

    def _prepare(self, sql: str, values: Mapping[str, Any]) -> tuple[bytes, Any]:
        # Behind a pooler, another process may have prepared this name. It means the same query.
        name = blake2b(sql.encode(), digest_size=16).hexdigest().encode()
        places = {key: f"${place}" for place, key in enumerate(sorted(values), start=1)}
        self.connection.pgconn.prepare(name, (sql % places).encode())
        self._prepared[sql] = name, Transformer(self.connection)
        return self._prepared[sql]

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
