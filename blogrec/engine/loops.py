"""What the compiled loops share.

A new site compiles them before its first list, and allocating an array is most of what numba is
slow to compile. So a loop only fills the arrays that its caller has made.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from recsite.ml.kernels import UNCOUNTED, compiled, step

Integer = int | np.int64

# The interpreter gets through this many characters or terms sooner than numba compiles a loop.
MOST_INTERPRETED = 20_000


def loop(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles the function once it has enough to do, as its first two arguments' lengths show."""
    fast = compiled(function, **UNCOUNTED)

    def run(*arguments: Any) -> Any:
        is_small = len(arguments[0]) + len(arguments[1]) < MOST_INTERPRETED
        return (function if is_small and not fast.signatures else fast)(*arguments)

    return run


@step
def mix(state: Integer, value: Integer) -> Integer:
    """Folds a value into a 32-bit hash."""
    state = ((state * 31 + value) & 0xFFFFFFFF) * 0x5BD1E995 & 0xFFFFFFFF
    return state ^ (state >> 15)


def table_space(most_entries: int) -> np.ndarray:
    """Room for an open hash table. A slot holds a position in an array of keys, or else -1."""
    return np.empty(8 * int(most_entries) + 16, np.int32)


@step
def clear_table(space: np.ndarray, entries: int) -> int:
    """Empties the start of `space` for a table of this many entries, and returns its size."""
    size = 16
    while size < 4 * entries:
        size *= 2
    for slot in range(size):
        space[slot] = -1
    return size


@step
def find_slot(table: np.ndarray, keys: np.ndarray, key: Integer) -> Integer:
    """Where `key` belongs in the table, whose size is a power of two and which is never full."""
    slot = (np.int64(key) >> 2) & (len(table) - 1)
    while table[slot] >= 0 and keys[table[slot]] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot
