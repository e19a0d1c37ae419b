"""Rows that are not data: empty ones, rules, the header again, units, and totals."""

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from recsite.core.importing.tables.blocks import Block
from recsite.core.importing.tables.columns import simplify

RULE = re.compile(r"[-=_`]{3,}|^[-–—\s]+$")
TOTALS = (
    *("total", "totals", "grand total", "subtotal", "sum", "average", "avg", "mean", "median"),
    *("count", "summe", "gesamt", "totaal", "totale", "somme", "итого", "合计", "合計", "总计"),
)
TOTAL_LABELS = pa.array([form for it in TOTALS for form in (it, it.capitalize(), it.title())])
FIGURE = re.compile(r"[-+]?[\d\s.,'’]*(e[-+]?\d+)?%?|=.*", re.IGNORECASE)
# A table may end in a few rows of totals, and empty rows.
LAST_ROWS = 8

UNIT = re.compile(
    r"[mµμun]?s|m?secs?|(milli|micro)?seconds?|[kmg]?(b|bit|byte)s?(/s|ps)|%|°|deg(rees)?|stars?"
    r"|utc|unix|epoch|iso ?8601|yyyy.mm.dd.*|\d+ ?(-|–|to) ?\d+( stars)?|out of \d+|units?:?",
    re.IGNORECASE,
)
NO_UNIT = re.compile(r"[-–—]?|id|text|string|n/a|units?:?", re.IGNORECASE)


def find(block: Block, header: Sequence[str], read: Sequence[int]) -> tuple[list[int], list[int]]:
    """The rows that say nothing, and those of totals. `read` are the places of the columns read."""
    first, count = min(read), len(block.lines)
    # Arrow finds the few rows that need a look in Python.
    trimmed = pc.ascii_trim(block.columns[first], " \t=-_`")
    labels = pa.concat_arrays([pa.array(["", header[first].strip(" \t=-_")]), TOTAL_LABELS])
    suspects = pc.indices_nonzero(pc.is_in(trimmed, labels)).to_pylist()
    rows = sorted({*suspects, *range(count)[-LAST_ROWS:]})
    taken = (column.take(pa.array(rows, pa.int64())).to_pylist() for column in block.columns)
    names = list(map(simplify, header))
    silent, labelled = [], {}
    for row, cells in zip(rows, zip(*taken, strict=True), strict=True):
        if not RULE.sub("", "".join(cells)).strip() or list(map(simplify, cells)) == names:
            silent.append(row)
        elif _reads_as_totals(cells):
            labelled[row] = cells
    # A user may be called Total. Their rows are whole, or stand among the others.
    end, furniture = count, {*silent, *labelled}
    while end - 1 in furniture:
        end -= 1
    return silent, [
        row
        for row, cells in labelled.items()
        if not all(cells[place].strip() for place in read[:2])
        or (row >= end and _is_only_row_of(block.columns[first], row))
    ]


def units_in(cells: Sequence[str], keys: Sequence[int]) -> list[str] | None:
    """Each column's unit, if this row below the header gives units. `keys` are the ids' places."""
    bare = [cell.strip().strip("()[]").strip() for cell in cells]
    units = [
        cell if place not in keys and UNIT.fullmatch(cell) else ""
        for place, cell in enumerate(bare)
    ]
    is_all_units = all(
        unit or NO_UNIT.fullmatch(text) or text != cell.strip()
        for unit, text, cell in zip(units, bare, cells, strict=True)
    )
    return units if any(units) and is_all_units else None


def _reads_as_totals(cells: Sequence[str]) -> bool:
    label, *figures = filter(None, map(str.strip, cells))
    return label.rstrip(": ").lower() in TOTALS and all(map(FIGURE.fullmatch, figures))


def _is_only_row_of(column: pa.Array, row: int) -> bool:
    return pc.sum(pc.equal(column, column[row])).as_py() == 1
