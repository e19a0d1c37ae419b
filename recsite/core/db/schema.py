"""The tables' version: upgrading them, and noticing that a later Recsite has done so."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache

from django.apps.registry import Apps
from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, connection, connections
lazy from django.db.migrations.loader import MigrationLoader

from recsite.core import domains, limits
from recsite.core.db.dialect import is_postgres
from recsite.core.db.queries import fetch
from recsite.core.errors import NewerVersionError
from recsite.core.storage import locks

# SQL for a number that changes with every migration. It is cheap enough to read in each request.
VERSION = "(SELECT MAX(id) FROM django_migrations)"
MIGRATION_LOCK = 0x7265_6373

Migration = tuple[str, str]

_version_checked: int | None = None


@cache
def known_migrations() -> frozenset[Migration]:
    """Read once, since an upgrade may replace the files under a running process."""
    return frozenset(MigrationLoader(None).disk_migrations)


def applied_migrations() -> set[Migration]:
    """Those of our apps. Another Django project may share the database."""
    if "django_migrations" not in connection.introspection.table_names():
        return set()
    ours = {app for app, _ in known_migrations()}
    return {each for each in fetch("SELECT app, name FROM django_migrations") if each[0] in ours}


def models_after(migrations: Iterable[Migration]) -> Apps:
    """The models as these migrations leave them."""
    return MigrationLoader(None).project_state(sorted(migrations)).apps


def require_known(version: int | None = None) -> None:
    """Raises NewerVersionError after a later Recsite's migration. Pass `VERSION` if it was read."""
    global _version_checked
    if version is None or version != _version_checked:
        if applied_migrations() - known_migrations():
            raise NewerVersionError("The database has been upgraded")
        _version_checked = version


def migrate() -> None:
    """Create or upgrade the tables, if they need it. Safe to call from several processes."""
    require_known()
    if is_postgres():
        connection.store_role_settings()  # type: ignore[attr-defined]
    if not _is_up_to_date():
        with _migration_lock():
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _is_up_to_date() -> bool:
    if known_migrations() - applied_migrations():
        return False
    return len(fetch("SELECT domain FROM core_counter")) >= len(domains.every())


@contextmanager
def _migration_lock() -> Iterator[None]:
    if not is_postgres():
        with locks.file_lock("migrate", limits.LONG_LOCK_WAIT_SECONDS):
            yield
        return
    # Held by a transaction, since a pooler may move a session to another server connection.
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as other:
        other.set_autocommit(False)
        other.cursor().execute(
            f"SET LOCAL lock_timeout = '{limits.LONG_LOCK_WAIT_SECONDS}s';"
            " SET LOCAL idle_in_transaction_session_timeout = 0;"
            f" SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"
        )
        try:
            yield
        finally:
            # Or else a pooler would throw its server connection away.
            other.rollback()
