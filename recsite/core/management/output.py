"""Printing a table: CSV, JSON Lines, or aligned for a terminal."""

import csv
import json
import re
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from functools import partial
from itertools import chain, islice
from types import NoneType, SimpleNamespace
from typing import IO, Any

lazy from rich import box
lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

from recsite.core.domains import Listing

FORMATS = ("csv", "json", "table")
# A spreadsheet would run such a cell as a formula. Importers take the apostrophe off again.
FORMULA = re.compile(r"'*[=+@\t\r-]")
ROWS_PER_PAGE = 1_000


class ManyRows(Iterable[Sequence[Any]]):
    """Rows that have a faster way to print themselves as CSV."""

    @abstractmethod
    def write_csv(self, out: IO[str]) -> None: ...


def write_table(
    table: Listing, out: IO[str], format: str | None = None, continued: bool = False
) -> None:
    """With no format: aligned on a terminal, and CSV elsewhere. A continued CSV has no header."""
    if not isinstance(table.rows, ManyRows):
        rows = iter(table.rows)
        # If the first row fails, nothing has been printed.
        table = Listing(table.columns, chain(list(islice(rows, 1)), rows))
    write_csv = partial(_write_csv, with_header=not continued)
    writer: dict[str, Any] = {"csv": write_csv, "json": _write_json_lines, "table": _write_aligned}
    writer[format or ("table" if out.isatty() else "csv")](table, out)
    out.flush()


def csv_cells(texts: Sequence[str]) -> list[str]:
    """Each text as it stands in a line of CSV."""
    # Alone in its line, an empty cell would be quoted.
    return [line[:-1] for line in _csv_lines((cell, "") for cell in _csv_column(texts))]


def _write_csv(table: Listing, out: IO[str], with_header: bool) -> None:
    _write_csv_rows([table.columns] if with_header else [], out)
    if isinstance(table.rows, ManyRows):
        table.rows.write_csv(out)
        return
    rows = iter(table.rows)
    while True:
        page: list[Sequence[Any]] = []
        try:
            page.extend(islice(rows, ROWS_PER_PAGE))
        finally:
            # Rows that came before an interruption or an error are still printed.
            _write_csv_rows(zip(*map(_csv_column, zip(*page, strict=True)), strict=True), out)
        if len(page) < ROWS_PER_PAGE:
            return


def _write_csv_rows(rows: Iterable[Sequence[Any]], out: IO[str]) -> None:
    out.write("".join([line + "\n" for line in _csv_lines(rows)]))


def _csv_lines(rows: Iterable[Sequence[Any]]) -> list[str]:
    """`csv` quotes a cell for a carriage return only if its own lines end with one."""
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append)).writerows(rows)
    return [line[:-2] for line in lines]


def _csv_column(values: Sequence[Any]) -> Iterable[Any]:
    """Most columns need no change, which is far quicker to see for all their cells at once."""
    kinds = set(map(type, values))
    if kinds <= {int, float, NoneType} or (kinds == {str} and not any(map(FORMULA.match, values))):
        return values
    return map(datetime.isoformat if kinds == {datetime} else _csv_cell, values)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, list | tuple):
        value = "|".join(value)
    if isinstance(value, str):
        return "'" + value if FORMULA.match(value) else value
    if isinstance(value, bool):
        return str(value).lower()
    return value.isoformat() if isinstance(value, date) else value


def _write_json_lines(table: Listing, out: IO[str]) -> None:
    encoder = json.JSONEncoder(ensure_ascii=False, default=lambda time: time.isoformat())
    for row in table.rows:
        out.write(encoder.encode(dict(zip(table.columns, row, strict=True))) + "\n")


def _write_aligned(table: Listing, out: IO[str]) -> None:
    console, rows = Console(file=out), iter(table.rows)
    page = list(islice(rows, ROWS_PER_PAGE))
    while True:
        aligned = Table(box=box.SIMPLE_HEAD, show_edge=False)
        for place, name in enumerate(table.columns):
            is_numeric = any(type(row[place]) in (int, float) for row in page)
            aligned.add_column(name, justify="right" if is_numeric else "left", overflow="fold")
        for row in page:
            aligned.add_row(*(Text(_shown(value)) for value in row))
        console.print(aligned)
        if not (page := list(islice(rows, ROWS_PER_PAGE))):
            return


def _shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4f}"
    text = value if isinstance(value, str) else _csv_cell(value)
    return printable("" if text is None else str(text))


def printable(text: str) -> str:
    """Users' text without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
