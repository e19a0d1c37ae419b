"""Bundles of arrays that go into a snapshot, and come out of it without a copy.

A bundle is an `ArrayBundle`, or a named tuple where a kernel must read it. Each field is an array,
a number, another bundle, or an optional bundle.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Self, get_args, get_type_hints

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def pack(bundle: Any, prefix: str = "") -> dict[str, Array]:
    """Every array under its path of field names, such as "likers.lists"."""
    arrays = {}
    for name in _field_types(type(bundle)):
        value = getattr(bundle, name)
        if isinstance(value, ArrayBundle) or hasattr(value, "_fields"):
            arrays.update(pack(value, f"{prefix}{name}."))
        elif value is not None:
            arrays[prefix + name] = np.atleast_1d(value)
    return arrays


def unpack[Bundle](kind: type[Bundle], arrays: Mapping[str, Array], prefix: str = "") -> Bundle:
    """Raises KeyError if an array that is not optional is missing."""
    values: dict[str, Any] = {}
    for name, field in _field_types(kind).items():
        path, is_optional = prefix + name, type(None) in get_args(field)
        if field in (int, float, bool):
            values[name] = field(arrays[path][0])
        elif path in arrays:
            values[name] = np.asarray(arrays[path])
        elif any(key.startswith(f"{path}.") for key in arrays):
            values[name] = unpack(get_args(field)[0] if is_optional else field, arrays, f"{path}.")
        elif is_optional:
            values[name] = None
        else:
            raise KeyError(path)
    return kind(**values)


@dataclass(frozen=True)
class ArrayBundle:
    def __post_init__(self) -> None:
        # A snapshot's arrays are read-only. Making all of them so compiles each kernel once.
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def to_arrays(self, prefix: str = "") -> dict[str, Array]:
        return pack(self, prefix)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], prefix: str = "") -> Self:
        return unpack(cls, arrays, prefix)


@dataclass(frozen=True)
class Columns(ArrayBundle):
    """A table: every field is an array with a row for each of the same things."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, rows: Array | slice) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def __add__(self, later: Self) -> Self:
        return type(self)(*map(np.concatenate, self._beside(later)))

    def equals(self, other: Self) -> bool:
        return all(np.array_equal(*both, equal_nan=True) for both in self._beside(other))

    def _beside(self, other: Self) -> Iterator[tuple[Array, Array]]:
        return zip(vars(self).values(), vars(other).values(), strict=True)


_field_types: Callable[[type], dict[str, Any]] = cache(get_type_hints)
