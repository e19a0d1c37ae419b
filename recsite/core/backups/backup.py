"""Copying the database, as it was at one moment, while the site runs."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.apps.registry import Apps
from django.db import connection, transaction
from django.db.models import Model

from recsite.core import db
from recsite.core.backups.archive import create_archive, write_table
from recsite.core.db import schema
from recsite.core.errors import UserError
from recsite.core.progress import Progress

# These are derived from the rest, or matter only for the moment.
PASSING_APPS = ("axes", "sessions")
PASSING_MODELS = ("core.change", "core.counter", "core.job", "core.sentform", "core.snapshot")


def lasting_models(registry: Apps = apps) -> list[type[Model]]:
    return [
        model
        for model in registry.get_models(include_auto_created=True)
        if model._meta.app_label not in PASSING_APPS
        and model._meta.label_lower not in PASSING_MODELS
        and not model._meta.proxy
    ]


def back_up(path: Path, progress: Progress) -> int:
    """Write a backup that only its owner can read, and return its count of rows.

    Nothing is migrated, so the backup has the tables of the version that last ran.
    """
    _require_a_site()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".backup-") as folder:
        draft = Path(folder, "draft")
        draft.touch(mode=0o600)
        with draft.open("wb") as file, _one_moment():
            schema.require_known()
            applied = schema.applied_migrations()
            with create_archive(file, applied) as (members, row_counts):
                for model in lasting_models(schema.models_after(applied)):
                    name = model._meta.label_lower
                    progress.step(f"Saving {model._meta.verbose_name_plural}")
                    row_counts[name] = 0
                    for count in write_table(members, model):
                        row_counts[name] += count
                        progress.advance(count)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    return sum(row_counts.values())


def _require_a_site() -> None:
    """Or else a mistyped setting would replace the last good backup with an empty one."""
    name = connection.settings_dict["NAME"]
    # Connecting would create SQLite's file.
    if not ((db.is_postgres() or Path(name).exists()) and schema.applied_migrations()):
        raise UserError(f"There is no site in {name}. See RECSITE_DATA_DIR and DATABASE_URL.")


@contextmanager
def _one_moment() -> Iterator[None]:
    """A transaction that sees no later write, and holds no writer up."""
    if db.is_postgres():
        with transaction.atomic():
            db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            # Managed hosts often set these, and a large table takes minutes.
            db.execute("SET LOCAL statement_timeout = 0")
            db.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            yield
        return
    # Django's own transactions take SQLite's write lock at once.
    db.execute("BEGIN DEFERRED")
    try:
        yield
    finally:
        db.execute("ROLLBACK")
