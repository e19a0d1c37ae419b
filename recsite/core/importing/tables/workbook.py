"""A spreadsheet's rows."""

import fnmatch
import io
import re
import zipfile
from collections.abc import Iterator
from datetime import date
from typing import Any

from recsite.core import limits
from recsite.core.errors import TooLargeError, UserError
from recsite.core.importing.sources import UNPACKING_ERRORS, SourceFile
from recsite.core.importing.tables.blocks import Block, Line, OnRead, block_of

# The column and row of an .xlsx cell that holds more than a style.
FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^<>/]*><[^/]')


class WorkbookGrid:
    """One sheet. A line is a row of the sheet."""

    encoding = "workbook"

    def __init__(self, sheet: Any) -> None:
        self._rows = [
            Line(number, list(map(_cell_text, cells)))
            for number, cells in enumerate(sheet.to_python(), start=sheet.start[0] + 1)
            if cells.count("") < len(cells)
        ]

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
            _check_zipped(file.name, zipfile.ZipFile(content))
        content.seek(0)
        book = CalamineWorkbook.from_filelike(content)
        grids, cells = [], 0
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            cells += sheet.height * sheet.width
            _check_cells(file.name, cells)
            if sheet.start:
                grids.append(WorkbookGrid(sheet))
        return grids
    except (CalamineError, RuntimeError, *UNPACKING_ERRORS) as error:
        raise UserError(f"{file.name} cannot be read as a workbook: {error}.") from None


def _check_zipped(name: str, archive: zipfile.ZipFile) -> None:
    """calamine lays a sheet out in memory before it tells the size, so look at an .xlsx first."""
    if sum(each.file_size for each in archive.infolist()) > limits.WORKBOOK_UNPACKED_BYTES:
        raise TooLargeError(f"{name} is too large a workbook. Save it as CSV.")
    for member in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
        height = width = 0
        with archive.open(member) as sheet:
            while part := sheet.read(limits.MB):
                if found := FILLED_CELL.findall(part):
                    height = max(height, *(int(row) for _, row in found))
                    width = max(width, *map(_column_number, {column for column, _ in found}))
                    _check_cells(name, height * width)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))


def _check_cells(name: str, cells: int) -> None:
    if cells > limits.WORKBOOK_CELLS:
        raise TooLargeError(
            f"{name} spans over {limits.WORKBOOK_CELLS:,} cells, counting empty ones."
            " Delete any stray cell far from the table, or save it as CSV."
        )


def _cell_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool):
        return str(value).lower()
    return value.isoformat() if isinstance(value, date) else str(value)
