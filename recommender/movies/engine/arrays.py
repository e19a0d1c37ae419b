"""Small helpers for the arrays that kernels read."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

# Marks a part of a kernel. It may not allocate, and so need not count references to arrays.
step: Any = register_jitable(_nrt=False, error_model="numpy")


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view. A kernel is then compiled once, for memory maps and fresh arrays alike."""
    view = np.asarray(array).view()
    view.setflags(write=False)
    return view


def grown(array: np.ndarray, length: int) -> np.ndarray:
    """The array if it has `length` rows, or else a copy with zero rows added and room to spare."""
    if length <= len(array):
        return array
    larger = np.zeros((max(length, 2 * len(array)), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def specialised(kernel: Any, *examples: Any) -> Callable[..., Any]:
    """The kernel, compiled for arguments like `examples`, which is all that it may then be given.

    numba otherwise works out the arguments' types on each call, which is as slow as a search.
    """
    return kernel.compile(tuple(map(numba.typeof, examples)))
