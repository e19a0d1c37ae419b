"""A spreadsheet's rows."""

import io
import zipfile
from collections.abc import Iterator
from datetime import date
from typing import Any

from recsite.core import limits
from recsite.core.errors import TooLargeError, UserError
from recsite.core.sources import SourceFile
from recsite.core.tables.blocks import Block, Line, OnRead, block_of


class WorkbookGrid:
    """One sheet. A line is a row of the sheet."""

    encoding = "workbook"

    def __init__(self, sheet: Any) -> None:
        numbered = enumerate(sheet.to_python(), start=sheet.start[0] + 1)
        lines = (Line(number, list(map(_cell_text, cells))) for number, cells in numbered)
        self._rows = [line for line in lines if any(line.cells)]

    def head(self, separator: str) -> list[Line]:
        return self._rows[: limits.ROWS_ABOVE_HEADER]

    def lines(self, separator: str, on_read: OnRead = None) -> Iterator[Line]:
        return iter(self._rows)

    def blocks(self, separator: str, after: int, width: int, on_read: OnRead) -> Iterator[Block]:
        yield block_of([line for line in self._rows if line.number > after], width)


def sheets_of(file: SourceFile) -> list[WorkbookGrid]:
    """The sheets that hold anything."""
    from python_calamine import CalamineError, CalamineWorkbook

    content = io.BytesIO(file.read(limits.WORKBOOK_UNPACKED_BYTES))
    try:
        if zipfile.is_zipfile(content):
            unpacked = sum(each.file_size for each in zipfile.ZipFile(content).infolist())
            if unpacked > limits.WORKBOOK_UNPACKED_BYTES:
                raise TooLargeError(f"{file.name} is too large a workbook. Save it as CSV.")
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        sheets = (
            book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        )
        return [WorkbookGrid(sheet) for sheet in sheets if sheet.start]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(f"{file.name} cannot be read as a workbook: {error}.") from None


def _cell_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool):
        return str(value).lower()
    return value.isoformat() if isinstance(value, date) else str(value)
