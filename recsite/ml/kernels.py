"""Calling query kernels, which finish so soon that numba's usual costs of a call would dominate."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
from numba import extending, types

# They allocate nothing, so they can do without reference counts.
UNCOUNTED: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
kernel: Any = numba.njit(cache=True, **UNCOUNTED)
step: Any = extending.register_jitable(**UNCOUNTED)

# numba's record of an array of up to two dimensions fits in this many words.
WORDS_PER_ARRAY = 9


class Pointer(types.CPointer):
    """An address that Python passes as an integer."""


extending.register_model(Pointer)(extending.models.PointerModel)


@extending.unbox(Pointer)
def _unbox_pointer(kind: Pointer, value: Any, c: Any) -> Any:
    address = c.pyapi.long_as_voidptr(value)
    return extending.NativeValue(c.builder.bitcast(address, c.context.get_value_type(kind)))


@kernel
def _store(pointer: Any, state: Any) -> None:
    pointer[0] = state


def _leaves(state: Any) -> int:
    return sum(map(_leaves, state)) if isinstance(state, tuple) else 1


def bind(function: Any, state: tuple[Any, ...], *examples: Any) -> Callable[..., Any]:
    """`function(pointer to state, ...)`, whose other arguments must have the types of `examples`.

    The state, a nested tuple of arrays and numbers, is converted once rather than on each call, and
    no argument's type is checked again.
    """
    kind = numba.typeof(state)
    memory = np.zeros(WORDS_PER_ARRAY * _leaves(state), np.int64)
    _store.compile((Pointer(kind), kind))(memory.ctypes.data, state)
    compiled = function.compile((Pointer(kind), *map(numba.typeof, examples)))
    bound = partial(compiled, memory.ctypes.data)
    # The address is good only while these live.
    vars(bound).update(memory=memory, state=state)
    return bound
