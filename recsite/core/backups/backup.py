"""Copying the database, as it was at one moment, while the site runs."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.apps.registry import Apps
from django.db import connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from recsite.core.backups.archive import create_archive, write_table
from recsite.core.db import database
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
    """Write a backup that only its owner can read, and return its count of rows."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".backup-") as folder:
        draft = Path(folder, "draft")
        draft.touch(mode=0o600)
        with draft.open("wb") as file, _one_moment():
            applied = MigrationRecorder(connection).applied_migrations()
            with create_archive(file, applied) as (members, row_counts):
                for model in lasting_models():
                    name, fields = model._meta.label_lower, model._meta.concrete_fields
                    rows = model._base_manager.order_by().values_list(
                        *(each.attname for each in fields)
                    )
                    progress.step(f"Saving {model._meta.verbose_name_plural}")
                    row_counts[name] = 0
                    for count in write_table(members, name, fields, rows.iterator(10_000)):
                        row_counts[name] += count
                        progress.advance(count)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    return sum(row_counts.values())


@contextmanager
def _one_moment() -> Iterator[None]:
    """A transaction that sees no later write, and holds no writer up."""
    if database.is_postgres():
        with transaction.atomic():
            database.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
        return
    # Django's own transactions take SQLite's write lock at once.
    database.execute("BEGIN DEFERRED")
    try:
        yield
    finally:
        database.execute("ROLLBACK")
