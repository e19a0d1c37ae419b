"""A batch of a table's rows, read column by column. Each distinct cell is parsed once."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsite.core import limits
from recsite.core.errors import UserError
from recsite.core.ids import id_fault
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.tables import dates, numbers
from recsite.core.importing.tables.blocks import Block
from recsite.core.importing.tables.columns import simplify

if TYPE_CHECKING:
    from recsite.core.importing.tables.reading import Table

NO_TIME = np.iinfo(np.int64).min
NO_VALUE = {"", "null", "none", "na", "n/a", "nan", "#n/a", "\\n", "-"}
GUARDED_FORMULA = re.compile(r"'+[=+@\t\r-]")
BLANKS = " \t\u00a0\ufeff"


class Coded(NamedTuple):
    """A column as its distinct values, and each row's place among them."""

    values: list[str]
    codes: np.ndarray


class Batch:
    """Every array has an entry for each row. Use those where `good` is true, once all are read."""

    def __init__(self, table: Table, block: Block, report: ImportReport) -> None:
        self.table, self.report, self.lines = table, report, block.lines
        self._columns = block.columns
        self.good = ~self._blank_or_header()
        if block.widths is not None:
            width = len(block.columns)
            self.reject(
                block.widths > width,
                lambda row: (
                    f"It has more than the header's {width} cells. Is a separator unquoted?"
                ),
            )

    def __len__(self) -> int:
        return len(self.lines)

    def reject(self, rows: np.ndarray, reason: Callable[[int], str]) -> None:
        """Reject the rows of this mask that are still good. `reason` takes a row's index."""
        bad = np.flatnonzero(rows & self.good)
        listed = bad[: limits.REJECTIONS_LISTED - len(self.report.rejections)]
        for row in listed.tolist():
            self.report.reject(self.table.file.name, int(self.lines[row]), reason(row))
        self.report.rejected += len(bad) - len(listed)
        self.good[bad] = False

    def texts(self, column: str) -> Coded:
        """Trimmed text. A column that the table lacks is empty."""
        if column not in self.table:
            return Coded([""], np.zeros(len(self), np.int32))
        cells = self._columns[self.table.places[column]].dictionary_encode()
        distinct = pc.utf8_trim(cells.dictionary, BLANKS)
        values = distinct.to_pylist()
        for at in _matching(distinct, "^'"):
            if GUARDED_FORMULA.match(values[at]):
                values[at] = values[at][1:]
        coded = Coded(values, cells.indices.to_numpy())
        faults = dict.fromkeys(_matching(distinct, r"\x00"), "holds a NUL")
        self._reject_values(coded, faults, f"The {column} {{fault}}.")
        return coded

    def ids(self, column: str, *, in_path: bool = True) -> Coded:
        coded = self.texts(column)
        # Arrow finds the few values that need a look in Python.
        distinct = pa.array(coded.values, pa.string())
        long = np.flatnonzero(pc.binary_length(distinct).to_numpy() > limits.ID_LENGTH).tolist()
        suspects = _matching(distinct, r"^\.*$|/") + long
        faults = {at: id_fault(coded.values[at], in_path=in_path) for at in suspects}
        self._reject_values(coded, faults, f"The {column} id {{fault}}.")
        return coded

    def parsed(
        self,
        column: str,
        parse: Callable[[str], Any],
        empty: Any,
        meaning: str,
        blanks: set[str] | None = None,
    ) -> np.ndarray:
        """Apply `parse` to each cell. A ValueError rejects the row, as "not `meaning`".

        A cell that is empty, or says so (`null`, `n/a`), gives `empty`, whose type is the array's.
        """
        coded = self.texts(column)
        values = np.full(len(coded.values), empty, object if isinstance(empty, str) else None)
        faults = {}
        for at, text in enumerate(coded.values):
            try:
                if text.lower() not in (blanks or NO_VALUE):
                    values[at] = parse(text)
            except (ValueError, OverflowError):
                faults[at] = f"{text[:60]!r} is not {meaning}"
        self._reject_values(coded, faults, f"The {column} {{fault}}.")
        return values[coded.codes]

    def numbers(self, column: str) -> np.ndarray:
        """Floats, with NaN for an empty cell."""
        table = self.table
        if column in table and table.separator != ";" and table.options.decimal != ",":
            with suppress(pa.ArrowInvalid):
                plain = self._columns[table.places[column]].cast(pa.float64()).to_numpy()
                if np.isfinite(plain).all():
                    return plain.copy()
        return self.parsed(column, partial(self._number, column), np.nan, "a number")

    def times(self, column: str) -> np.ndarray:
        """Microseconds since 1970, with NO_TIME for an empty cell."""
        if column in self.table:
            cells = self._columns[self.table.places[column]]
            with suppress(pa.ArrowInvalid):
                seconds = cells.cast(pa.int64()).to_numpy()
                # Eight digits could be a date, and twelve are milliseconds.
                if ((seconds >= 1e8) & (seconds < dates.LARGEST_SECONDS)).all():
                    return seconds * 1_000_000
            for zone in ("UTC", None):
                with suppress(pa.ArrowInvalid):
                    return cells.cast(pa.timestamp("us", zone)).cast(pa.int64()).to_numpy().copy()
        return self.parsed(column, partial(self.time_in, column), NO_TIME, "a date")

    def rows(self, *columns: Coded | np.ndarray) -> Iterator[tuple[Any, ...]]:
        """The good rows of columns that were read from this batch, as Python values."""
        lists = [
            [each.values[code] for code in each.codes[self.good].tolist()]
            if isinstance(each, Coded)
            else each[self.good].tolist()
            for each in columns
        ]
        return zip(*lists, strict=True)

    def _number(self, column: str, text: str) -> float:
        table = self.table
        mark = table.options.decimal
        if mark is None and numbers.EITHER_WAY.fullmatch(text):
            mark = table.first_finding(column, numbers.decimal_mark)
            if mark is None and ("," in text or table.separator == ";"):
                raise self._ambiguous(column, text, "Give --decimal . or --decimal ,")
        return numbers.parse_number(text, mark or ".")

    def time_in(self, column: str, text: str) -> int:
        """One cell, read as the rest of its column suggests."""
        if dates.is_spreadsheet_day(text) and not self.table.first_finding(
            column, _is_other_number
        ):
            return dates.to_microseconds(dates.from_spreadsheet_day(text))
        order = self.table.options.date_order
        try:
            time = dates.parse_time(text, order == "dmy" if order else None)
        except dates.AmbiguousDateError:
            day_first = self.table.first_finding(column, dates.day_comes_first)
            if day_first is None:
                raise self._ambiguous(column, text, "Give --date-order dmy or mdy") from None
            time = dates.parse_time(text, day_first)
        return dates.to_microseconds(time)

    def _ambiguous(self, column: str, text: str, fix: str) -> UserError:
        values, codes = self.texts(column)
        line = self.lines[np.argmax(codes == values.index(text))]
        return UserError(
            f"{self.table.file.name} line {line}: the {column} {text!r}"
            f" can be read in two ways. {fix}"
        )

    def _reject_values(self, coded: Coded, faults: dict[int, Any], message: str) -> None:
        if faulty := [at for at, fault in faults.items() if fault]:
            self.reject(
                np.isin(coded.codes, faulty),
                lambda row: message.format(fault=faults[coded.codes[row]]),
            )

    def _blank_or_header(self) -> np.ndarray:
        """Rows that say nothing: empty ones, rules (`====`), and the header again."""
        header = self.table.header.cells
        first = min(self.table.places.values())
        trimmed = pc.ascii_trim(self._columns[first], " \t=-_`")
        suspect = pc.is_in(trimmed, pa.array(["", header[first].strip(" \t=-_")]))
        silent = np.zeros(len(self), bool)
        rows = pc.indices_nonzero(suspect)
        cells = zip(*(column.take(rows).to_pylist() for column in self._columns), strict=True)
        for row, texts in zip(rows.to_pylist(), cells, strict=True):
            is_blank = not re.sub(r"[-=_`]{3,}", "", "".join(texts)).strip()
            silent[row] = is_blank or list(map(simplify, texts)) == list(map(simplify, header))
        return silent


def _is_other_number(text: str) -> bool | None:
    return True if dates.NUMBER.fullmatch(text) and not dates.is_spreadsheet_day(text) else None


def _matching(texts: pa.Array, pattern: str) -> list[int]:
    return pc.indices_nonzero(pc.match_substring_regex(texts, pattern)).to_pylist()
