"""Tables as people save them: find the header, then read the named columns in batches."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from recsite.core.errors import UserError
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.tables.batches import Batch
from recsite.core.importing.tables.blocks import Block, Line
from recsite.core.importing.tables.columns import Column, ReadOptions, positions, refuse_repeats
from recsite.core.importing.tables.grids import SEPARATORS, Grid, open_grids
from recsite.core.progress import Progress

Finding = TypeVar("Finding")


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
        self.places = positions(columns, self.header.cells)
        self._findings: dict[tuple[str, object], object] = {}
        refuse_repeats(file.name, self.header.cells, list(self.places.values()))

    def __contains__(self, column: str) -> bool:
        return column in self.places

    def heading(self, column: str) -> str:
        """A column's header as it is written, which may name a unit."""
        return self.header.cells[self.places[column]]

    def batches(self, report: ImportReport, progress: Progress | None = None) -> Iterator[Batch]:
        """The rows, less empty ones. Rejections go to the report."""
        if progress:
            progress.step(f"Reading {self.file.name}", total=self.file.size)
        report.facts["encoding"] = self.grid.encoding
        used = self.places.values()
        if ignored := [
            name for at, name in enumerate(self.header.cells) if name and at not in used
        ]:
            report.facts["columns ignored"] = ignored
        for block in self._blocks(progress):
            yield Batch(self, block, report)

    def first_finding(self, column: str, test: Callable[[str], Finding | None]) -> Finding | None:
        """What the first value that shows anything shows about how a column is written."""
        if (column, test) not in self._findings:
            cells = (block.columns[self.places[column]].unique() for block in self._blocks(None))
            findings = (test(text.strip()) for some in cells for text in some.to_pylist())
            self._findings[column, test] = next(
                (each for each in findings if each is not None), None
            )
        return self._findings[column, test]  # type: ignore[return-value]

    def _blocks(self, progress: Progress | None) -> Iterator[Block]:
        number, cells = self.header
        return self.grid.blocks(
            self.separator, number, len(cells), progress.advance if progress else None
        )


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
        for found in [positions(columns, line.cells)]
    ]
    # Spaces separate only as a last resort, and a title does not name more than the header does.
    candidates.sort(key=lambda each: (-len(each[0]), each[2] == " ", each[3].number))
    headers = [each for each in candidates if each[0] and each[0].keys() >= set(required)]
    if headers:
        _, grid, separator, line = min(headers, key=lambda each: each[2] == " ")
        return Table(file, grid, separator, line, columns, options)
    if not candidates:
        raise UserError(f"{file.name} is empty.")
    found, _, _, line = candidates[0]
    missing = " or ".join(name for name in required or [columns[0].name] if name not in found)
    seen = ", ".join(line.cells)[:120]
    raise NoHeaderError(
        f"{file.name} has no {missing} column. It needs a header row, and line {line.number}"
        f" reads {seen!r}."
    )
