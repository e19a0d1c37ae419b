"""Putting a backup's rows in place of the database's, whole or not at all."""

from collections import Counter as Tally
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.state import ProjectState
from django.db.models import F, Model

from recsite.core.backups.archive import Archive, open_checked, stored_values
from recsite.core.backups.backup import lasting_models
from recsite.core.db import database
from recsite.core.errors import ConflictError, UserError
from recsite.core.progress import Progress
from recsite.core.snapshots import published
from recsite.core.storage import stored_files

# Django fills these in by itself, so their rows are not a sign of use.
SELF_FILLED = ("auth.permission", "contenttypes.contenttype")
# These describe the data that is being replaced.
OUTDATED = ("core.change", "core.job", "core.snapshot", "sessions.session")
# About twice as fast as one at a time, and far below the 32,766 values that a statement takes.
SQLITE_ROWS_PER_STATEMENT = 200


def restore(path: Path, overwrite: bool, progress: Progress) -> int:
    """Returns the count of rows. Every snapshot is dropped, so a rebuild must follow."""
    progress.step("Checking the backup")
    with open_checked(path) as archive:
        registry = _migrate_to(archive, path.name).apps
        tables = lasting_models(registry)
        if {model._meta.label_lower for model in tables} != archive.row_counts.keys():
            raise UserError(f"{path.name} does not have the tables that its version should.")
        progress.step("Restoring", total=sum(archive.row_counts.values()))
        with transaction.atomic():
            if database.is_postgres():
                # Managed hosts often set one, and emptying a large table takes minutes.
                database.execute("SET LOCAL statement_timeout = 0")
            # Writers wait here. Numbers only ever rise, so that running workers drop their models.
            counters = registry.get_model("core.counter").objects
            counters.update(number=F("number") + 1, floor=F("number") + 1)
            if not overwrite:
                _refuse_if_used(tables)
            outdated_files = published.files_in_use()
            for model in [*tables, *map(registry.get_model, OUTDATED)]:
                database.execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")
            highest: Tally[type[Model]] = Tally()
            for model in tables:
                for batch in archive.batches(model._meta.label_lower):
                    _insert(model, batch)
                    highest |= _highest_keys(model, batch)
                    progress.advance(len(batch))
            for model, key in highest.items():
                _continue_keys_after(model, key)
    for file in outdated_files:
        stored_files.delete(file)
    database.migrate()
    database.refresh_statistics()
    return sum(archive.row_counts.values())


def _migrate_to(archive: Archive, name: str) -> ProjectState:
    """Give the database the tables that the backup was made from. Later migrations follow it."""
    executor = MigrationExecutor(connection)
    known = executor.loader.graph.nodes.keys()
    if archive.migrations - known:
        raise UserError(f"{name} was made by a later Recsite. Upgrade first.")
    applied = executor.loader.applied_migrations.keys()
    if applied - archive.migrations:
        raise ConflictError(
            f"{name} is from an earlier Recsite, so it needs an empty data folder or database."
        )
    graph = executor.loader.graph
    # Only the last of each app, since naming an applied migration would undo those after it.
    targets = [
        key
        for key in sorted(archive.migrations)
        if not any(
            child.key in archive.migrations and child.key[0] == key[0]
            for child in graph.node_map[key].children
        )
    ]
    if archive.migrations - applied:
        executor.migrate(targets)
    return executor.loader.project_state(targets)


def _refuse_if_used(tables: list[type[Model]]) -> None:
    for model in tables:
        if model._meta.label_lower not in SELF_FILLED and model._base_manager.exists():
            raise ConflictError(
                f"This site has data ({model._meta.label}). Give --overwrite to replace all of it."
            )


def _insert(model: type[Model], batch: pa.Table) -> None:
    fields, link = model._meta.concrete_fields, connections[DEFAULT_DB_ALIAS]
    columns = []
    for field in fields:
        values = stored_values(field, batch[field.attname])
        if batch[field.attname].type not in (pa.int64(), pa.float64()):
            values = [field.get_db_prep_save(value, link) for value in values]
        columns.append(values)
    quote = link.ops.quote_name
    table = (
        f"{quote(model._meta.db_table)} ({', '.join(quote(str(field.column)) for field in fields)})"
    )
    rows = zip(*columns, strict=True)
    with link.wrap_database_errors:
        if database.is_postgres():
            with link.cursor() as cursor, cursor.copy(f"COPY {table} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            return
        places = f"({', '.join('?' * len(fields))})"
        while some := list(islice(rows, SQLITE_ROWS_PER_STATEMENT)):
            # OR FAIL spares a journal for each statement. An error undoes the transaction.
            sql = f"INSERT OR FAIL INTO {table} VALUES {', '.join([places] * len(some))}"
            link.connection.execute(sql, list(chain.from_iterable(some)))


def _highest_keys(model: type[Model], batch: pa.Table) -> Tally[type[Model]]:
    """References count too: a new movie must not take over the rows that a deleted one left."""
    highest: Tally[type[Model]] = Tally()
    for field in model._meta.concrete_fields:
        key = field.target_field if isinstance(field, models.ForeignKey) else field
        if isinstance(key, models.AutoField):
            highest |= Tally({key.model: pc.max(batch[field.attname]).as_py() or 0})
    return highest


def _continue_keys_after(model: type[Model], key: int) -> None:
    table = model._meta.db_table
    if database.is_postgres():
        sql = "SELECT setval(s, GREATEST(%s, nextval(s))) FROM pg_get_serial_sequence(%s, %s) s"
        database.fetch(sql, [key, table, model._meta.pk.column])
    elif not database.execute(
        "UPDATE sqlite_sequence SET seq = MAX(seq, %s) WHERE name = %s", [key, table]
    ):
        database.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, key])
