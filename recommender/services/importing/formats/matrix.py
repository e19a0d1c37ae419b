"""Matrices: a row for each caller and a column for each service, with or without their ids."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from itertools import chain

import numpy as np

from recommender.services.constants import METRICS
from recommender.services.importing.formats.details import CALLER_SPELLINGS
from recommender.services.importing.formats.headings import RATE_HEADINGS, TIME_HEADINGS
from recommender.services.importing.formats.readings import (
    ABOUT_VALUES,
    Readings,
    impossible,
    numbered,
)
from recsite.core.errors import UserError
from recsite.core.ids import id_fault
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.tables import furniture, numbers
from recsite.core.importing.tables.batches import GIVE_DECIMAL, NO_VALUE
from recsite.core.importing.tables.blocks import Line
from recsite.core.importing.tables.columns import ReadOptions, simplify
from recsite.core.importing.tables.grids import Grid, open_grids
from recsite.core.progress import Progress

# A comma comes late, since it may be the decimal mark.
SEPARATORS = ("\t", ";", "|", ",", " ")
CORNERS = {
    "",
    *(simplify(name + more) for name in CALLER_SPELLINGS for more in ("", "s", "service")),
}
VALUE_HEADINGS = TIME_HEADINGS.keys() | RATE_HEADINGS.keys()


class Matrix:
    """Without ids, callers and services are numbered from 0, as in WS-DREAM."""

    def __init__(
        self, file: SourceFile, grid: Grid, separator: str, first: Line, options: ReadOptions
    ) -> None:
        self.file, self.grid, self.separator, self.first = file, grid, separator, first
        self.decimal = options.decimal
        self._totals: set[int] = set()
        self.has_ids = not all(map(_is_number, first.cells))
        if not self.has_ids and not first.cells[0].strip():
            # Numbers may be the services' ids, under an empty corner.
            later = [line for line in grid.head(separator) if line.number > first.number]
            self.has_ids = any(not _is_number(line.cells[0]) for line in later) or all(
                cell.strip().isdecimal() and int(cell) - int(first.cells[1]) == at
                for at, cell in enumerate(_trimmed(first.cells)[1:])
            )

    def read(self, metric: str, report: ImportReport, progress: Progress) -> Readings:
        progress.step(f"Reading {self.file.name}", total=self.file.size)
        report.facts["encoding"] = self.grid.encoding
        ids = [cell.strip() for cell in _trimmed(self.first.cells)[1:]] if self.has_ids else None
        if fault := next(filter(None, (id_fault(each, in_path=False) for each in ids or ())), None):
            raise UserError(f"{self.file.name} line {self.first.number}: a service id {fault}.")
        services = ids or [str(column) for column in range(len(self.first.cells))]
        callers, rows = [], []
        parse = cache(self._number)
        for caller, line in self._rows(progress.advance):
            try:
                rows.append(self._row(caller, line, len(services), parse))
                callers.append(caller)
            except ValueError as error:
                report.reject(self.file.name, line.number, str(error))
        report.skip("totals", len(self._totals))
        table = np.array(rows).reshape(-1, len(services))
        self._refuse_long_table(table)

        row, column = np.nonzero(~np.isnan(table))
        values = np.full((len(row), len(METRICS)), np.nan)
        values[:, METRICS.index(metric)] = table[row, column]
        caller_ids: dict[str, int] = {}
        service_ids: dict[str, int] = {}
        row, column = numbered(callers, caller_ids)[row], numbered(services, service_ids)[column]
        return Readings.of((list(caller_ids), row), (list(service_ids), column), values)

    def _rows(self, on_read: Callable[[int], None] | None) -> Iterator[tuple[str, Line]]:
        count, gap = 0, None
        for number, cells in self.grid.lines(self.separator, on_read):
            if number < self.first.number + self.has_ids:
                continue
            if not "".join(cells).strip():
                gap = gap or (number if len(cells) > 1 else None)
            elif self.has_ids and cells[0].strip().rstrip(":").lower() in furniture.TOTALS:
                self._totals.add(number)
            elif self.has_ids:
                yield cells[0].strip(), Line(number, cells[1:])
            elif gap:
                raise UserError(
                    f"{self.file.name} line {gap} is empty, which leaves the later callers'"
                    " numbers in doubt. Remove it, or fill it with zeros if it is a caller."
                )
            else:
                yield str(count), Line(number, cells)
                count += 1

    def _row(
        self, caller: str, line: Line, width: int, parse: Callable[[str], float]
    ) -> np.ndarray:
        if fault := id_fault(caller):
            raise ValueError(f"The user id {fault}.")
        least = width if self.has_ids else len(_trimmed(self.first.cells))
        if len(line.cells) < least or len(_trimmed(line.cells)) > width:
            raise ValueError(f"It has {len(line.cells)} values, and the first row has {width}.")
        row = np.full(width, np.nan)
        row[: len(line.cells)] = list(map(parse, line.cells[:width]))
        if (wrong := impossible(row)).any():
            raise ValueError(f"It holds {row[wrong][0]:g}. {ABOUT_VALUES}")
        return row

    def _number(self, text: str) -> float:
        if (text := text.strip()).lower() in NO_VALUE:
            return np.nan
        mark = self.decimal
        if mark is None and numbers.EITHER_WAY.fullmatch(text):
            mark = self._shown_mark
            if mark is None and ("," in text or self.separator == ";"):
                raise UserError(
                    f"{text!r} in {self.file.name} can be read in two ways. {GIVE_DECIMAL}"
                )
        try:
            return numbers.parse_number(text, mark or ".")
        except ValueError:
            raise ValueError(f"{text[:60]!r} is not a number.") from None

    @cached_property
    def _shown_mark(self) -> str | None:
        cells = chain.from_iterable(line.cells for _, line in self._rows(None))
        return next(filter(None, (numbers.decimal_mark(cell.strip()) for cell in cells)), None)

    def _refuse_long_table(self, table: np.ndarray) -> None:
        if self.has_ids or table.shape[1] != 3 or len(table) < 4:
            return
        is_whole = (table % 1 == 0).all(axis=0).tolist()
        if is_whole == [True, True, False] or (
            all(is_whole) and (np.diff(table[:, 0]) == 0).mean() > 0.5
        ):
            raise UserError(
                f"{self.file.name} looks like rows of user, service and value. Add a header such as"
                " user,service,response_time. If it is a matrix, add its ids."
            )


def open_matrix(file: SourceFile, options: ReadOptions) -> Matrix | None:
    """None if the file is not shaped like one."""
    for grid in open_grids(file, options.encoding):
        for separator in SEPARATORS:
            lines = grid.head(separator)
            widths = Counter(len(line.cells) for line in lines if len(line.cells) > 1)
            if not widths:
                continue
            width = max(widths, key=lambda each: (widths[each], each))
            # A title may stand above the matrix, and a spreadsheet pads it with empty cells.
            rows = [line for line in lines if len(line.cells) >= width - 1 and not _is_title(line)]
            if rows and _starts_a_matrix(rows):
                return Matrix(file, grid, separator, rows[0], options)
    return None


def _starts_a_matrix(rows: list[Line]) -> bool:
    first = rows[0].cells
    if all(map(_is_number, first)):
        return True
    is_header = simplify(first[0]) in CORNERS and not VALUE_HEADINGS & set(map(simplify, first[1:]))
    return is_header and any(all(map(_is_number, row.cells[1:])) for row in rows[1:])


def _is_title(line: Line) -> bool:
    return len(_trimmed(line.cells)) == 1 and not _is_number(line.cells[0])


def _trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells at the end."""
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]


def _is_number(text: str) -> bool:
    """An empty cell counts."""
    with suppress(ValueError):
        return text.strip().lower() in NO_VALUE or numbers.parse_number(text.strip()) is not None
    return False
