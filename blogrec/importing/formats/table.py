"""Posts in a CSV file or a workbook."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from blogrec.importing.formats import plain
from blogrec.importing.formats.dates import checked_date
from blogrec.importing.formats.records import Entry
from recsite.core.errors import UserError
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.tables.batches import NO_TIME
from recsite.core.importing.tables.columns import Column, ReadOptions
from recsite.core.importing.tables.dates import from_microseconds
from recsite.core.importing.tables.reading import Table, open_table
from recsite.core.importing.tables.unread import Doubt, UnreadColumn

COLUMNS = [
    Column(name, (name, *spellings), required=name in ("url", "title"))
    for name, spellings in plain.COLUMNS.items()
]
# Headers that say whether a post is public, by the field that reads them rightly.
SAYS_PUBLIC = {"published", "publish", "public", "visible", "live", "active", "enabled", "status"}
SAYS_WITHHELD = {"draft", "private", "hidden", "deleted", "trashed", "unlisted", "unpublished"}
WITHHELD_STATES = SAYS_WITHHELD | {"trash", "pending", "scheduled", "future", "auto-draft"}
FLAGS = {"true", "false", "yes", "no", "y", "n", "1", "0"}


def read_table(file: SourceFile, options: ReadOptions, report: ImportReport) -> Iterator[Entry]:
    table = open_table(file, COLUMNS, options)
    options.require_applied()
    if "html" not in table and "text" not in table:
        raise UserError(table.lacking(["text"], named="html or text"))
    _settle_status(table)
    names = [name for name in plain.COLUMNS if name != "date"]
    for batch in table.batches(report):
        dates = batch.times("date"), batch.texts("date")
        for line, time, date, *cells in batch.rows(batch.lines, *dates, *map(batch.texts, names)):
            record = dict(zip(names, cells, strict=True))
            if record["status"].lower() in FLAGS:
                record["status"] = "public" if record["status"][0] in "tTyY1" else "not public"
            entry = plain.read_record(record, line)
            if time != NO_TIME:
                entry.date = checked_date(_as_written(date, time))
            yield entry


def _settle_status(table: Table) -> None:
    """A draft must never be shown, so no column that may mark one goes unread."""
    if "date" in table and "status" not in table:
        # `published` is a date in one table, and true or false in another.
        column = table.look_at(table.places["date"])
        if column.values and set(column.values) <= FLAGS:
            table.read_as("date", None)
            table.read_as("status", column.place)
    doubts = [Doubt(it, field) for it in table.unread() if (field := _may_withhold(it))]
    table.ask_about([doubt for doubt in doubts if doubt.field not in table], "a post's status")


def _may_withhold(column: UnreadColumn) -> str:
    """The field that the column looks like, if any."""
    if column.is_named(SAYS_WITHHELD):
        return "private" if set(column.first_values) - {"false", "no", "n", "0"} else ""
    if column.is_named({"comment", "comments", "ping"}):
        return ""
    values = set(column.values)
    is_flag = column.is_named(SAYS_PUBLIC) and values and values <= FLAGS
    return "status" if is_flag or (values & WITHHELD_STATES and len(values) < 10) else ""


def _as_written(text: str, time: int) -> datetime:
    """With its own offset, so that it keeps the blog's day. Any other date has no zone."""
    with suppress(ValueError):
        if (date := datetime.fromisoformat(text)).tzinfo:
            return date
    return from_microseconds(time).replace(tzinfo=None)
