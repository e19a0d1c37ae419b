"""Compiling functions with numba, and calling the quickest of them.

`@compiled` is for any loop. `@kernel` is for a query, which is over so soon that numba's usual
costs would dominate, and `@step` for a part of one. Kernels write to arrays that they are given,
which also makes them quicker to compile.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
from numba import extending, types
from numba.core import registry

from recsite.ml.kernel_cache import compile_cached
from recsite.ml.step_compiler import StepCompiler

# Kernels allocate nothing, and the arrays that `bind` stores carry no reference counts.
# So they have no array expressions either, and looking for those slows compiling.
UNCOUNTED: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_rewrites": True}
step: Any = extending.register_jitable(
    pipeline_class=StepCompiler, no_cfunc_wrapper=True, **UNCOUNTED
)


def compiled(function: Any = None, **options: Any) -> Any:
    """A decorator, with or without numba's options. Other threads run during a call."""
    if function is None:
        return partial(compiled, **options)
    return compile_cached(function, function.__module__, **{"nogil": True} | options)


# For a call of microseconds within a request. Handing over to another thread would take longer.
brief = compiled(nogil=False)


def kernel(function: Any) -> Any:
    return compile_cached(function, function.__module__, **UNCOUNTED)


def load_compiler() -> None:
    """numba puts off half of its own loading until the first kernel is compiled or read."""
    registry.cpu_target.target_context.refresh()


class Pointer(types.CPointer):
    """An address that Python passes as an integer."""


extending.register_model(Pointer)(extending.models.PointerModel)


@extending.unbox(Pointer)
def _unbox_pointer(kind: Pointer, value: Any, c: Any) -> Any:
    address = c.pyapi.long_as_voidptr(value)
    return extending.NativeValue(c.builder.bitcast(address, c.context.get_value_type(kind)))


def _words(state: Any) -> list[int]:
    """The state as numba lays it out in memory. An array's first two words would name its owner."""
    if isinstance(state, tuple):
        return [word for member in state for word in _words(member)]
    if isinstance(state, np.ndarray):
        return [0, 0, state.size, state.itemsize, state.ctypes.data, *state.shape, *state.strides]
    if type(state) is not int:
        raise TypeError(f"A kernel's state cannot hold {state!r}.")
    return [state]


def bind(function: Any, state: tuple[Any, ...], *examples: Any) -> Callable[..., Any]:
    """`function(pointer to state, ...)`, whose other arguments must have the types of `examples`.

    The state, a nested tuple of arrays and integers, is converted once rather than on each call,
    and no argument's type is checked again. That more than halves the time of the quickest queries.
    """
    memory = np.array(_words(state), np.int64)
    entry = function.compile((Pointer(numba.typeof(state)), *map(numba.typeof, examples)))
    bound = partial(entry, memory.ctypes.data)
    # The address is good only while these live.
    vars(bound).update(memory=memory, state=state)
    return bound
