"""Immutable bundles of arrays that go into a snapshot, and come out of it without a copy."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, Self, get_args, get_type_hints

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class ArrayBundle:
    """A field is an array, a number, another bundle, or an optional bundle."""

    def __post_init__(self) -> None:
        # A snapshot's arrays are read-only. Making all of them so compiles each kernel once.
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    def to_arrays(self, prefix: str = "") -> dict[str, Array]:
        arrays = {}
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, ArrayBundle):
                arrays.update(value.to_arrays(f"{prefix}{field.name}."))
            elif value is not None:
                arrays[prefix + field.name] = np.atleast_1d(value)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], prefix: str = "") -> Self:
        values: dict[str, Any] = {}
        for name, kind in _field_types(cls).items():
            path = prefix + name
            if kind in (int, float, bool):
                values[name] = kind(arrays[path][0])
            elif path in arrays:
                values[name] = np.asarray(arrays[path])
            elif any(key.startswith(f"{path}.") for key in arrays):
                bundle = (get_args(kind) or [kind])[0]
                values[name] = bundle.from_arrays(arrays, f"{path}.")
            else:
                values[name] = None
        return cls(**values)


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
