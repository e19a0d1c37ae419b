"""Posts in a CSV file or a workbook."""

from collections.abc import Iterator

from blogrec.importing.formats import plain
from blogrec.importing.formats.records import Entry, checked_date
from recsite.core.errors import UserError
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.tables.batches import NO_TIME
from recsite.core.importing.tables.columns import Column, ReadOptions
from recsite.core.importing.tables.dates import from_microseconds
from recsite.core.importing.tables.reading import open_table

COLUMNS = [
    Column(name, (name, *spellings), required=name in ("url", "title"))
    for name, spellings in plain.COLUMNS.items()
]


def read_table(file: SourceFile, options: ReadOptions, report: ImportReport) -> Iterator[Entry]:
    table = open_table(file, COLUMNS, options)
    if "html" not in table and "text" not in table:
        raise UserError(f"{file.name} has no html or text column.")
    names = [name for name in plain.COLUMNS if name != "date"]
    for batch in table.batches(report):
        times, texts = batch.times("date"), [batch.texts(name) for name in names]
        for line, time, *cells in batch.rows(batch.lines, times, *texts):
            entry = plain.read_record(dict(zip(names, cells, strict=True)), line)
            if time != NO_TIME:
                # The reader takes a time without a zone to be UTC, so the zone is not known.
                entry.date = checked_date(from_microseconds(time).replace(tzinfo=None))
            yield entry
