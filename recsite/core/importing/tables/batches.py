"""A batch of a table's rows, read column by column. Each distinct cell is parsed once."""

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
from recsite.core.importing.tables import dates, furniture, numbers
from recsite.core.importing.tables.blocks import Block
from recsite.core.importing.tables.dates import NO_TIME
from recsite.core.importing.wording import listed

if TYPE_CHECKING:
    from recsite.core.importing.tables.reading import Table

NO_VALUE = {"", "null", "none", "na", "n/a", "nan", "#n/a", "\\n", "-"}
GUARDED_FORMULA = re.compile(r"'+[=+@\t\r-]")
BLANKS = " \t\u00a0\ufeff"
GIVE_DECIMAL = "Give `--decimal .` or `--decimal ,` to say which."
GIVE_DATE_ORDER = "Give `--date-order dmy` or `--date-order mdy` to say which."
# What programs write where they have no value, and what pandas makes of whole numbers beside it.
MISSING_ID = r"(?i:nan|null|none|undefined|#?n/a|<na>|\\n)"
FLOAT_ID = re.compile(r"\d+\.0")


class Coded(NamedTuple):
    """A column as its distinct values, and each row's place among them."""

    values: list[str]
    codes: np.ndarray


class Batch:
    """Every array has an entry for each row. Use those where `good` is true, once all are read."""

    def __init__(self, table: Table, block: Block, report: ImportReport) -> None:
        self.table, self.report, self.lines = table, report, block.lines
        self._columns = block.columns
        self.good = np.ones(len(self), bool)
        silent, totals = furniture.find(block, table.header.cells, list(table.places.values()))
        self.good[silent + totals] = False
        report.skip("totals", len(totals))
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

    def skip(self, rows: np.ndarray, reason: str) -> None:
        """Leave out the rows of this mask that are still good."""
        self.report.skip(reason, int((rows & self.good).sum()))
        self.good &= ~rows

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
        suspects = _matching(distinct, rf"^(\.*|{MISSING_ID})$|/") + long
        faults = {at: id_fault(coded.values[at], in_path=in_path) for at in suspects}
        self._reject_values(coded, faults, f"The {column} id {{fault}}.")
        self._point_out_odd_ids(column, coded, suspects)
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
            except ValueError, OverflowError:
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
        return self.parsed(column, partial(self.number_in, column), np.nan, "a number")

    def times(self, column: str) -> np.ndarray:
        """Microseconds since 1970, with NO_TIME for an empty cell."""
        if column in self.table:
            cells = self._columns[self.table.places[column]]
            with suppress(pa.ArrowInvalid):
                seconds = cells.cast(pa.int64()).to_numpy()
                # Eight digits could be a date, and twelve are milliseconds.
                if ((seconds >= 1e8) & (seconds < dates.LARGEST_SECONDS)).all():
                    return seconds * 1_000_000
                if ((seconds >= 1e12) & (seconds < 1e13)).all():
                    return seconds * 1_000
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

    def _point_out_odd_ids(self, column: str, coded: Coded, suspects: list[int]) -> None:
        """Ids are opaque, and somebody may be called Nan, so these are stored all the same."""
        name = self.table.file.name
        odd = [at for at in suspects if re.fullmatch(MISSING_ID, coded.values[at])]
        if odd and (used := np.intersect1d(odd, coded.codes[self.good])).size:
            ids = listed(sorted(coded.values[at] for at in used))
            self.report.note(
                f"{name} has {column} ids that look like missing values: {ids}."
                " They are taken as ids, so remove their rows if they are not."
            )
        if coded.values and FLOAT_ID.fullmatch(coded.values[0]):
            self.report.note(
                f"{name} has {column} ids that end in .0, as pandas writes whole numbers."
                " They differ from the same ids without it."
            )

    def number_in(self, column: str, text: str) -> float:
        """One number, read as the rest of its column suggests."""
        table = self.table
        mark = table.options.decimal
        if mark is None and numbers.EITHER_WAY.fullmatch(text):
            mark = table.first_finding(column, numbers.decimal_mark)
            if mark is None and ("," in text or table.separator == ";"):
                raise self._ambiguous(column, text, GIVE_DECIMAL)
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
                raise self._ambiguous(column, text, GIVE_DATE_ORDER) from None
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


def _is_other_number(text: str) -> bool | None:
    return True if dates.NUMBER.fullmatch(text) and not dates.is_spreadsheet_day(text) else None


def _matching(texts: pa.Array, pattern: str) -> list[int]:
    return pc.indices_nonzero(pc.match_substring_regex(texts, pattern)).to_pylist()
