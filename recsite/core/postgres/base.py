"""Django's Postgres backend, for connections that stay open."""

import select

from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
    def init_connection_state(self) -> None:
        """Our frequent queries are look-ups, which take longer to plan or compile than to run."""
        super().init_connection_state()
        with self.wrap_database_errors:
            self.connection.execute("SET jit = off; SET plan_cache_mode = force_generic_plan")

    def close_if_unusable_or_obsolete(self) -> None:
        """Django calls this around each request. Its own health check costs a round trip."""
        if self.connection and not self.connection.closed and self._has_hung_up():
            self.close()
        super().close_if_unusable_or_obsolete()

    def _has_hung_up(self) -> bool:
        """All that an idle connection is sent is a farewell: for a restart, or an idle timeout."""
        socket = select.poll()
        socket.register(self.connection, select.POLLIN)
        return bool(socket.poll(0))
