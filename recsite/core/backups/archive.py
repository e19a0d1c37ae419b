"""A backup is a zip: a Parquet file for each table, and a manifest. It suits either database."""

import json
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq
from django.db import models

from recsite.core.errors import UserError
from recsite.core.importing.sources import UNPACKING_ERRORS

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
MOST_ROWS_PER_BATCH = 100_000
BYTES_PER_BATCH = 16 << 20

ARROW_TYPES: list[tuple[type[models.Field], pa.DataType]] = [
    (models.IntegerField, pa.int64()),
    (models.BooleanField, pa.bool_()),
    (models.FloatField, pa.float64()),
    (models.DateTimeField, pa.timestamp("us", "UTC")),
    (models.DateField, pa.date32()),
    (models.DurationField, pa.duration("us")),
    (models.BinaryField, pa.binary()),
]


def write_table(archive: zipfile.ZipFile, model: type[models.Model]) -> Iterator[int]:
    """Yields the size of each batch as it is written."""
    fields = model._meta.concrete_fields
    schema = pa.schema([(field.attname, _arrow_type(field)) for field in fields])
    with (
        archive.open(f"{model._meta.label_lower}.parquet", "w", force_zip64=True) as member,
        pq.ParquetWriter(member, schema, compression="zstd") as writer,
    ):
        for batch in _batches(model, schema):
            writer.write_batch(batch)
            yield len(batch)


def _batches(model: type[models.Model], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    fields = model._meta.concrete_fields
    rows = model._base_manager.order_by().values_list(*schema.names).iterator(10_000)
    size = 1_000
    while some := list(islice(rows, size)):
        columns = [_column(field, [row[at] for row in some]) for at, field in enumerate(fields)]
        batch = pa.record_batch(columns, schema)
        size = min(MOST_ROWS_PER_BATCH, 1 + BYTES_PER_BATCH * len(some) // batch.nbytes)
        yield batch


class Archive:
    def __init__(self, members: zipfile.ZipFile) -> None:
        self._members = members
        manifest = json.loads(members.read(MANIFEST))
        self.format_version: int = manifest["format"]
        self.migrations = {(app, name) for app, name in manifest["migrations"]}
        self.row_counts: dict[str, int] = manifest["tables"]

    def is_whole(self) -> bool:
        """Every byte matches its checksum, and every table has as many rows as it should."""
        return self._members.testzip() is None and all(
            self._table(name).metadata.num_rows == count for name, count in self.row_counts.items()
        )

    def batches(self, name: str) -> Iterator[pa.Table]:
        table = self._table(name)
        # In order: a step back in a zip's member reads it again from its start.
        return (table.read_row_group(at, use_threads=False) for at in range(table.num_row_groups))

    def _table(self, name: str) -> pq.ParquetFile:
        return pq.ParquetFile(self._members.open(f"{name}.parquet"), pre_buffer=False)


@contextmanager
def create_archive(
    file: IO[bytes], migrations: Iterable[tuple[str, str]]
) -> Iterator[tuple[zipfile.ZipFile, dict[str, int]]]:
    """The zip to write tables to, and the row counts to fill in."""
    row_counts: dict[str, int] = {}
    with zipfile.ZipFile(file, "w") as members:
        yield members, row_counts
        manifest = {
            "format": FORMAT_VERSION,
            "migrations": sorted(migrations),
            "tables": row_counts,
        }
        members.writestr(MANIFEST, json.dumps(manifest, indent=1))


@contextmanager
def open_checked(path: Path) -> Iterator[Archive]:
    refusal = UserError(f"{path.name} is not a Recsite backup, or is damaged. Nothing was changed.")
    with path.open("rb") as file:
        try:
            archive = Archive(zipfile.ZipFile(file))
            is_readable = archive.format_version <= FORMAT_VERSION
            if is_readable and not archive.is_whole():
                raise refusal
        except (*UNPACKING_ERRORS, KeyError, OSError, RuntimeError, TypeError, ValueError):
            raise refusal from None
        if not is_readable:
            raise UserError(f"{path.name} was made by a later Recsite. Upgrade first.")
        yield archive


def stored_values(field: models.Field, column: pa.ChunkedArray) -> Any:
    """A column's values as `db.insert_many` takes them."""
    if column.type == pa.int64() and not column.null_count:
        return column.to_numpy()
    values = column.to_pylist()
    if isinstance(field, models.JSONField):
        return [None if text is None else json.loads(text) for text in values]
    return values


def _arrow_type(field: models.Field) -> pa.DataType:
    if isinstance(field, models.ForeignKey):
        return _arrow_type(field.target_field)
    return next((arrow for kind, arrow in ARROW_TYPES if isinstance(field, kind)), pa.string())


def _column(field: models.Field, values: list[Any]) -> pa.Array:
    arrow_type = _arrow_type(field)
    if arrow_type == pa.string():
        as_text = json.dumps if isinstance(field, models.JSONField) else str
        values = [None if value is None else as_text(value) for value in values]
    return pa.array(values, arrow_type)
