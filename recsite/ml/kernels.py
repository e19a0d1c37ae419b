"""Compiling functions with numba, and calling the quickest of them.

`@compiled` is for any loop. `@kernel` is for a query, which is over so soon that numba's usual
costs would dominate, and `@step` for a part of one.
"""

from collections.abc import Callable
from functools import cache, partial
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import extending, types
from numba.core import registry

from recsite.ml.kernel_cache import compile_cached
from recsite.ml.step_compiler import StepCompiler

# Kernels allocate nothing, and the arrays that `bind` stores carry no reference counts.
UNCOUNTED: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
step: Any = extending.register_jitable(
    pipeline_class=StepCompiler, no_cfunc_wrapper=True, **UNCOUNTED
)

# numba's record of an array of up to two dimensions fits in this many words.
WORDS_PER_ARRAY = 9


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


def _store(pointer: Any, state: Any) -> None:
    pointer[0] = state


@cache
def _store_for(function: Any) -> Any:
    """The state's types belong to the kernel's code, so each kernel caches a copy of `_store`."""
    copy = FunctionType(_store.__code__, globals())
    copy.__qualname__ = f"_store_for_{function.__module__.rpartition('.')[2]}_{function.__name__}"
    return compile_cached(copy, function.__module__, **UNCOUNTED)


def _leaves(state: Any) -> int:
    return sum(map(_leaves, state)) if isinstance(state, tuple) else 1


def bind(function: Any, state: tuple[Any, ...], *examples: Any) -> Callable[..., Any]:
    """`function(pointer to state, ...)`, whose other arguments must have the types of `examples`.

    The state, a nested tuple of arrays and numbers, is converted once rather than on each call, and
    no argument's type is checked again. That more than halves the time of the quickest queries.
    """
    kind = numba.typeof(state)
    memory = np.zeros(WORDS_PER_ARRAY * _leaves(state), np.int64)
    _store_for(function).compile((Pointer(kind), kind))(memory.ctypes.data, state)
    entry = function.compile((Pointer(kind), *map(numba.typeof, examples)))
    bound = partial(entry, memory.ctypes.data)
    # The address is good only while these live.
    vars(bound).update(memory=memory, state=state)
    return bound
