"""Small helpers for the arrays that kernels read."""

import numpy as np

CACHE_LINE = 64


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view. A kernel is then compiled once, for memory maps and fresh arrays alike."""
    view = np.asarray(array).view()
    view.setflags(write=False)
    return view


def aligned_zeros(length: int) -> np.ndarray:
    """Words of zeros that start on a cache line, so that no SIMD vector straddles two."""
    spare = np.zeros(length + CACHE_LINE, np.int64)
    return spare[-spare.ctypes.data % CACHE_LINE // spare.itemsize :][:length]


def grown(array: np.ndarray, length: int) -> np.ndarray:
    """The array if it has `length` rows, or else a copy with zero rows added and room to spare."""
    if length <= len(array):
        return array
    larger = np.zeros((max(length, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
