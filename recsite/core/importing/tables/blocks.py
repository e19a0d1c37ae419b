"""Rows of cells with their line numbers, before any header is known."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

OnRead = Callable[[int], None] | None


class Line(NamedTuple):
    number: int
    cells: list[str]


class Block(NamedTuple):
    """Rows of a grid, column by column. `widths` counts each row's cells, where they may differ."""

    lines: np.ndarray
    columns: list[pa.Array]
    widths: np.ndarray | None = None


def block_of(rows: Sequence[Line], width: int) -> Block:
    widths = np.array([len(cells) for _, cells in rows], np.int64)
    for row in np.flatnonzero(widths > width).tolist():
        if not "".join(rows[row].cells[width:]).strip():
            widths[row] = width
    columns = [
        pa.array([cells[place] if place < len(cells) else "" for _, cells in rows], pa.string())
        for place in range(width)
    ]
    return Block(np.array([number for number, _ in rows], np.int64), columns, widths)
