"""Tables as people save them: find the header, then read the named columns in batches."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

import pyarrow as pa

from recsite.core.errors import UserError
from recsite.core.importing.reports import IGNORED, ImportReport
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.tables import furniture
from recsite.core.importing.tables.batches import Batch
from recsite.core.importing.tables.blocks import Block, Line
from recsite.core.importing.tables.columns import (
    Column,
    ReadOptions,
    headings,
    places_named,
    positions,
    refuse_repeats,
)
from recsite.core.importing.tables.grids import SEPARATORS, Grid, open_grids
from recsite.core.importing.tables.unread import Doubt, UnreadColumn, question
from recsite.core.importing.understanding import ROWS_SHOWN, ColumnView, TableView, shortened
from recsite.core.importing.wording import listed, option
from recsite.core.progress import Progress

# What a column holds is judged by this many of its distinct values.
VALUES_JUDGED = 200


class NoHeaderError(UserError):
    pass


class Table:
    """`header` is a row of the grid, or names given for a format that has no header (line 0)."""

    def __init__(
        self,
        file: SourceFile,
        grid: Grid,
        separator: str,
        header: Line,
        columns: Sequence[Column],
        options: ReadOptions,
    ) -> None:
        self.file, self.grid, self.separator, self.options = file, grid, separator, options
        self.header = Line(header.number, [cell.strip() for cell in header.cells])
        self.places = positions(columns, self.header.cells, options)
        self._findings: dict[tuple[str, object], object] = {}

        rows = [line for line in grid.head(separator) if line.number > header.number]
        keys = [self.places[it.name] for it in columns if it.required and it.name in self]
        self._units = furniture.units_in(rows[0].cells, keys) if rows and header.number else None
        self._data_follows = rows.pop(0).number if self._units else header.number
        self._view = TableView(
            file.name,
            [
                ColumnView(heading, _first_cells(rows, place))
                for place, heading in enumerate(headings(header.cells))
            ],
            [column.name for column in columns],
        )
        for name, place in self.places.items():
            self._view.columns[place].field = name
        options.understanding.tables[str(file.path)] = self._view

    def __contains__(self, column: str) -> bool:
        return column in self.places

    def heading(self, column: str) -> str:
        """A column's header as it is written, which may name a unit."""
        return self.header.cells[self.places[column]]

    def unit(self, column: str) -> str:
        """What a row of units below the header says of a column."""
        return "".join((self._units or [])[self.places[column] :][:1])

    def is_chosen(self, column: str) -> bool:
        """Whether the user said which column this is."""
        chosen = self.options.columns.get(column)
        return bool(chosen and places_named([chosen], self.header.cells))

    def unread(self) -> list[UnreadColumn]:
        """The columns that are neither read, nor ignored at the user's word."""
        settled = {*self.places.values(), *places_named(self.options.ignored, self.header.cells)}
        return [self.look_at(at) for at in range(len(self.header.cells)) if at not in settled]

    def look_at(self, place: int) -> UnreadColumn:
        return UnreadColumn(place, self._view.columns[place].header, partial(self._values, place))

    def read_as(self, column: str, place: int | None) -> None:
        """Read a field from this place, since its meaning is certain, or from none."""
        if column in self:
            self._view.columns[self.places.pop(column)].field = ""
        if place is not None:
            self.places[column] = place
            self._view.columns[place].field = column

    def mark_in_doubt(self, columns: Sequence[UnreadColumn]) -> None:
        for column in columns:
            self._view.columns[column.place].in_doubt = True

    def ask_about(self, doubts: Sequence[Doubt], lacks: str) -> None:
        """Stop the import if any column may be what the table `lacks`, such as "a rating"."""
        if doubts:
            self.mark_in_doubt([doubt.column for doubt in doubts])
            raise question(self.file.name, lacks, doubts)

    def lacking(self, missing: Sequence[str], named: str = "") -> str:
        """A refusal's words for a table that does not have these columns."""
        found = listed(headings(self.header.cells))
        fixes = " and ".join(option("column", f"{name}=HEADER") for name in missing)
        return (
            f"{self.file.name} has no {named or ' or '.join(missing)} column."
            f" Its columns are {found}. Give {fixes} to say which it is."
        )

    def batches(self, report: ImportReport, progress: Progress | None = None) -> Iterator[Batch]:
        """The rows, less those that are not data. Rejections go to the report."""
        if progress:
            progress.step(f"Reading {self.file.name}", total=self.file.size)
        report.facts["encoding"] = self.grid.encoding
        used = self.places.values()
        if ignored := [
            name for at, name in enumerate(self.header.cells) if name and at not in used
        ]:
            report.facts[IGNORED] = ignored
        report.skip("units", bool(self._units))
        for block in self._blocks(progress):
            yield Batch(self, block, report)

    def first_finding[Finding](
        self, column: str, test: Callable[[str], Finding | None]
    ) -> Finding | None:
        """What the first value that shows anything shows about how a column is written."""
        if (column, test) not in self._findings:
            cells = (block.columns[self.places[column]].unique() for block in self._blocks(None))
            findings = (test(text.strip()) for some in cells for text in some.to_pylist())
            self._findings[column, test] = next(
                (each for each in findings if each is not None), None
            )
        return self._findings[column, test]  # type: ignore[return-value]

    def _values(self, place: int, until_filled: bool) -> list[str]:
        for block in self._blocks(None) if until_filled else self._first_blocks:
            values = block.columns[place].unique()[:VALUES_JUDGED].to_pylist()
            if "".join(values).strip():
                return values
        return []

    @cached_property
    def _first_blocks(self) -> list[Block]:
        """The first block, if there is one, with only its rows of data."""
        for block in self._blocks(None):
            data = pa.array(Batch(self, block, ImportReport()).good)
            return [block._replace(columns=[column.filter(data) for column in block.columns])]
        return []

    def _blocks(self, progress: Progress | None) -> Iterator[Block]:
        on_read = progress.advance if progress else None
        return self.grid.blocks(self.separator, self._data_follows, len(self.header.cells), on_read)


def open_table(
    file: SourceFile, columns: Sequence[Column], options: ReadOptions | None = None
) -> Table:
    """The table under the first row that names every required column.

    Raises NoHeaderError if there is none. A format with no header then builds its own `Table`.
    """
    options = options or ReadOptions()
    required = [column.name for column in columns if column.required]
    candidates = [
        (found, grid, separator, line)
        for grid in open_grids(file, options.encoding)
        for separator in SEPARATORS
        for line in grid.head(separator)
        for found in [positions(columns, line.cells, options)]
    ]
    # Spaces separate only as a last resort, and a title does not name more than the header does.
    candidates.sort(key=lambda each: (-len(each[0]), each[2] == " ", each[3].number))
    headers = [each for each in candidates if each[0] and each[0].keys() >= set(required)]
    if headers:
        _, grid, separator, line = min(headers, key=lambda each: each[2] == " ")
        table = Table(file, grid, separator, line, columns, options)
        refuse_repeats(file.name, table.header.cells, table.places.values())
        return table
    if not candidates:
        raise UserError(f"{file.name} is empty.")
    # The likeliest header names the most fields, or else is the first of the widest rows.
    found, grid, separator, line = max(
        candidates, key=lambda each: (each[2] != " " and len(each[0]), _width(*each[2:]))
    )
    table = Table(file, grid, separator, line, columns, options)
    missing = [name for name in required or [columns[0].name] if name not in found]
    if not found and any(map(furniture.FIGURE.fullmatch, filter(None, table.header.cells))):
        del options.understanding.tables[str(file.path)]
        raise NoHeaderError(
            f"{file.name} has no {' or '.join(missing)} column. It needs a header row, and line"
            f" {line.number} reads {', '.join(line.cells)[:120]!r}."
        )
    raise NoHeaderError(table.lacking(missing))


def _width(separator: str, line: Line) -> float:
    """A title's words must not outweigh a header's cells."""
    filled = sum(bool(cell.strip()) for cell in line.cells)
    return min(filled, 1.5) if separator == " " else filled


def _first_cells(rows: Sequence[Line], place: int) -> list[str]:
    cells = (row.cells[place] for row in rows if place < len(row.cells))
    return list(filter(None, dict.fromkeys(map(shortened, cells))))[:ROWS_SHOWN]
