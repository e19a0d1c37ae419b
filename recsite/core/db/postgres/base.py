"""Django's Postgres backend, for connections that stay open."""

import re
import select
import time
from collections.abc import Mapping, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

from django.db.backends.postgresql import base
from psycopg.adapt import Transformer
from psycopg.pq import Escaping, ExecStatus

# A connection that was in use this recently is taken to be sound.
TRUSTED_SECONDS = 0.02
# A plan that scans a small table would otherwise go on scanning it, however it grew.
PLAN_KEPT_SECONDS = 2


class Statement(NamedTuple):
    name: str
    keys: list[str]  # of its values, in order
    reader: Any


class DatabaseWrapper(base.DatabaseWrapper):
    _last_checked = _last_planned = 0.0

    def init_connection_state(self) -> None:
        """Our frequent queries are look-ups, which take longer to plan or compile than to run."""
        super().init_connection_state()
        self._prepared: dict[str, Statement] = {}
        with self.wrap_database_errors:
            self.connection.execute("SET jit = off; SET plan_cache_mode = force_generic_plan")

    def fetch_prepared(self, sql: str, values: Mapping[str, Any]) -> list[Any] | None:
        """Rows from one call into libpq, or None if that fails.

        A cursor lets other threads in several times a query, which costs a fifth of a request.
        """
        with self.wrap_database_errors:
            name, keys, reader = self._statement(sql)
            texts = [str(values[key]).encode() for key in keys]
            result = self.connection.pgconn.exec_prepared(name.encode(), texts)
        if not self._went_well(result, [sql]):
            return None
        reader.set_pgresult(result)
        return reader.load_rows(0, result.ntuples, tuple)

    def execute_prepared(self, statements: Sequence[str], values: Mapping[str, Any]) -> bool:
        """One transaction in one round trip. False if it fails, and so changes nothing."""
        with self.wrap_database_errors:
            calls = [self._statement(sql) for sql in statements]
            link = self.connection.pgconn
            quote = Escaping(link).escape_literal
            literals = {key: quote(str(value).encode()).decode() for key, value in values.items()}
            script = ";".join(
                f"EXECUTE {name}({','.join(literals[key] for key in keys)})"
                for name, keys, _ in calls
            )
            return self._went_well(link.exec_(script.encode()), statements)

    def _statement(self, sql: str) -> Statement:
        self.ensure_connection()
        link = self.connection.pgconn
        if (now := time.monotonic()) > self._last_planned + PLAN_KEPT_SECONDS:
            self._last_planned = now
            link.exec_(b"DISCARD PLANS")
        if sql not in self._prepared:
            # Behind a pooler, another process may have prepared this name, for the same query.
            name = f"s{blake2b(sql.encode(), digest_size=16).hexdigest()}"
            keys = sorted(set(re.findall(r"%\((\w+)\)s", sql)))
            places = {key: f"${place}" for place, key in enumerate(keys, start=1)}
            link.prepare(name.encode(), (sql % places).encode())
            self._prepared[sql] = Statement(name, keys, Transformer(self.connection))
        return self._prepared[sql]

    def _went_well(self, result: Any, statements: Sequence[str]) -> bool:
        if result.status not in (ExecStatus.TUPLES_OK, ExecStatus.COMMAND_OK):
            self._prepared.clear()
            return False
        if self.queries_logged:
            self.queries_log.append({"sql": ";".join(statements), "time": "0"})
        return True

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
