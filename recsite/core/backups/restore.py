"""Putting a backup's rows in place of the database's, whole or not at all."""

from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from django.apps.registry import Apps
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

from recsite.core import db
from recsite.core.backups.archive import Archive, open_checked, stored_values
from recsite.core.backups.backup import lasting_models
from recsite.core.db import schema
from recsite.core.errors import ConflictError, UserError
from recsite.core.progress import Progress
from recsite.core.storage import stored_files

# Django fills these in by itself, so their rows are not a sign of use.
SELF_FILLED = ("auth.permission", "contenttypes.contenttype")


def restore(path: Path, overwrite: bool, progress: Progress) -> int:
    """Returns the count of rows. Every snapshot is dropped, so a rebuild must follow."""
    progress.step("Checking the backup")
    with open_checked(path) as archive:
        registry = _models_of(archive, path.name)
        schema.require_known()
        progress.step("Restoring", total=sum(archive.row_counts.values()))
        # SQLite changes tables only with its checks off. The rows passed them when first stored.
        with connection.constraint_checks_disabled(), transaction.atomic():
            if db.is_postgres():
                # Managed hosts often set one, and emptying a large table takes minutes.
                db.execute("SET LOCAL statement_timeout = 0")
            positions, outdated_files = _take_over_site(overwrite)
            _migrate_to(archive.migrations)
            _load(archive, registry, progress)
            # Log positions only ever rise, so that running workers drop their models.
            counter, name = registry.get_model("core.counter"), _position_name(archive.migrations)
            counter.objects.bulk_create(
                [counter(domain=domain, floor=at, **{name: at}) for domain, at in positions],
                ignore_conflicts=True,
            )
    for file in outdated_files:
        stored_files.delete(file)
    schema.migrate()
    db.refresh_statistics()
    return sum(archive.row_counts.values())


def _models_of(archive: Archive, name: str) -> Apps:
    if archive.migrations - schema.known_migrations():
        raise UserError(f"{name} was made by a later Recsite. Upgrade first.")
    registry = schema.models_after(archive.migrations)
    if {model._meta.label_lower for model in lasting_models(registry)} != archive.row_counts.keys():
        raise UserError(f"{name} does not have the tables that its version should.")
    return registry


def _take_over_site(overwrite: bool) -> tuple[list[tuple[str, int]], list[str]]:
    """Make writers wait. Returns each domain's next log position, and the snapshots' files."""
    if not (applied := schema.applied_migrations()):
        return [], []
    name = _position_name(applied)
    positions = db.fetch(
        f"UPDATE core_counter SET {name} = {name} + 1, floor = {name} + 1 RETURNING domain, {name}"
    )
    for model in [] if overwrite else lasting_models(schema.models_after(applied)):
        if model._meta.label_lower not in SELF_FILLED and model._base_manager.exists():
            raise ConflictError(
                f"This site has data ({model._meta.label}). Give --overwrite to replace all of it."
            )
    return positions, [file for (file,) in db.fetch("SELECT file FROM core_snapshot")]


def _position_name(migrations: set[schema.Migration]) -> str:
    """The site, or the backup, may be from before this column got its name."""
    return "position" if ("core", "0007_log_positions") in migrations else "number"


def _migrate_to(wanted: set[schema.Migration]) -> None:
    """Give the database the tables that the backup was made from. Later migrations follow it."""
    applied = schema.applied_migrations()
    if applied - wanted:
        # Not every migration can be undone, so the tables are made anew.
        with connection.schema_editor() as editor:
            for table in _tables(schema.models_after(applied)):
                editor.execute(editor.sql_delete_table % {"table": table})
        for app in {app for app, _ in applied}:
            db.execute("DELETE FROM django_migrations WHERE app = %s", [app])
        applied = set()
    executor = MigrationExecutor(connection)
    every = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    plan = [step for step in every if (step[0].app_label, step[0].name) in wanted - applied]
    if plan:
        executor.migrate(None, plan)


def _load(archive: Archive, registry: Apps, progress: Progress) -> None:
    # Jobs, sessions and the log go too: they describe the data that is being replaced.
    for table in _tables(registry):
        if table != connection.ops.quote_name("core_counter"):
            db.execute(f"DELETE FROM {table}")
    highest: Counter[type[Model]] = Counter()
    for model in lasting_models(registry):
        fields = model._meta.concrete_fields
        for batch in archive.batches(model._meta.label_lower):
            columns = {each.attname: stored_values(each, batch[each.attname]) for each in fields}
            db.insert_many(model, columns)
            highest |= _highest_keys(model, batch)
            progress.advance(len(batch))
    for model, key in highest.items():
        _continue_keys_after(model, key)


def _tables(registry: Apps) -> set[str]:
    found = registry.get_models(include_auto_created=True)
    return {connection.ops.quote_name(each._meta.db_table) for each in found if each._meta.managed}


def _highest_keys(model: type[Model], batch: pa.Table) -> Counter[type[Model]]:
    """References count too: a new row must not take over those that point to a deleted one."""
    highest: Counter[type[Model]] = Counter()
    for field in model._meta.concrete_fields:
        key = field.target_field if isinstance(field, models.ForeignKey) else field
        if isinstance(key, models.AutoField):
            highest |= Counter({key.model: pc.max(batch[field.attname]).as_py() or 0})
    return highest


def _continue_keys_after(model: type[Model], key: int) -> None:
    table = model._meta.db_table
    if db.is_postgres():
        sql = "SELECT setval(s, GREATEST(%s, nextval(s))) FROM pg_get_serial_sequence(%s, %s) s"
        db.fetch(sql, [key, table, model._meta.pk.column])
    elif not db.execute(
        "UPDATE sqlite_sequence SET seq = MAX(seq, %s) WHERE name = %s", [key, table]
    ):
        db.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, key])
