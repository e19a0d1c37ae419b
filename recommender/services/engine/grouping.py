"""Statistics of values that share a key, and look-ups in sorted keys."""

from typing import NamedTuple

import numpy as np

from recsite.ml.bundles import Array
from recsite.ml.kernels import kernel, step

_ROUNDING = 1e-7


class Groups(NamedTuple):
    keys: Array
    counts: Array
    medians: Array
    lowest: Array
    highest: Array


def group(keys: Array, values: Array, weights: Array | None = None) -> Groups:
    """One row for each distinct key, in key order. Equal weights give the ordinary median."""
    order = sort_order(keys, values)
    keys, values = keys[order], values[order]
    starts, counts = runs(keys)
    last = starts + counts - 1
    running = np.r_[0.0, np.cumsum(np.ones(len(keys)) if weights is None else weights[order])]
    half = (running[starts] + running[last + 1]) / 2
    below = np.searchsorted(running, half - _ROUNDING).clip(starts + 1, last + 1) - 1
    above = np.searchsorted(running, half + _ROUNDING).clip(starts + 1, last + 1) - 1
    medians = (values[below] + values[above]) / 2
    return Groups(keys[starts], counts, medians, values[starts], values[last])


def sort_order(keys: Array, values: Array) -> Array:
    """By key and then by value. Plain sorts of packed positions are far quicker than `lexsort`."""
    order, positions = values.argsort(), np.arange(len(keys))
    for half in reversed(split_keys(keys.astype(np.int64, copy=False))):
        if half.any():
            order = order[np.sort(pair_keys(half[order], positions)) & 0xFFFFFFFF]
    return order


def runs(*columns: Array) -> tuple[Array, Array]:
    """The start and length of each run of rows that are equal in every column."""
    changed = np.zeros(len(columns[0]), bool)
    changed[:1] = True
    for column in columns:
        changed[1:] |= column[1:] != column[:-1]
    starts = np.flatnonzero(changed)
    return starts, np.diff(starts, append=len(changed))


def ranks(*columns: Array) -> Array:
    """Each row's position within its run."""
    starts, counts = runs(*columns)
    return np.arange(len(columns[0])) - np.repeat(starts, counts)


def pair_keys(major: Array, minor: Array) -> Array:
    """One integer for two, in the same order. It is negative if `minor` is."""
    return (major.astype(np.int64) << 32) | minor


def split_keys(keys: Array) -> tuple[Array, Array]:
    return (keys >> 32).astype(np.int32), (keys & 0xFFFFFFFF).astype(np.int32)


def find(keys: Array, wanted: Array) -> Array:
    """The position of each wanted key in the sorted keys, or -1."""
    if not len(keys):
        return np.full(wanted.shape, -1)
    positions = keys.searchsorted(wanted)
    return np.where(keys.take(positions, mode="clip") == wanted, positions, -1)


@step
def position_in(keys: Array, key: int, start: int, stop: int) -> int:
    """`find` for one key within a kernel, among `keys[start:stop]`. It takes no branch."""
    size = stop - start
    while size > 1:
        half = size // 2
        start, size = start + half * (keys[start + half] <= key), size - half
    return start if size and keys[start] == key else -1


@kernel
def _part(keys: Array, wanted: Array, positions: Array, others: Array) -> int:
    found = 0
    for seen in range(len(wanted)):
        positions[found] = position_in(keys, wanted[seen], np.int64(0), len(keys))
        others[seen - found] = wanted[seen]
        found += positions[found] >= 0
    return found


def part_with(keys: Array, wanted: Array) -> tuple[Array, Array]:
    """The positions in the sorted keys of the wanted ones that they hold, and the other wanted."""
    positions, others = np.empty(len(wanted), np.int64), np.empty(len(wanted), np.int64)
    found = _part(keys, wanted, positions, others)
    return positions[:found], others[: len(wanted) - found]


def row_starts(sorted_rows: Array, row_count: int) -> Array:
    """Row r of a sparse matrix is the slice `starts[r]:starts[r + 1]`."""
    return np.searchsorted(sorted_rows, np.arange(row_count + 1))


def least(costs: Array, count: int) -> Array:
    """The positions of the lowest costs, in rising order of position. Earlier ones win ties."""
    if len(costs) <= count:
        return np.arange(len(costs))
    cut = np.partition(costs, count - 1)[count - 1]
    rows = np.flatnonzero(costs <= cut)
    return rows if len(rows) == count else np.sort(rows[costs[rows].argsort(kind="stable")[:count]])
