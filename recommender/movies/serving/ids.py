"""Ids and the numbers that the engine knows them by."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest as hash_bytes
lazy import pyarrow as pa

from recsite.ml.kernels import bind, kernel

# A record is an id between two bytes that UTF-8 never uses, and then its number in digits. A hash
# bucket's records lie together, so that a look-up waits for memory only twice.
KEY = b"\xff%b\xfe"
OPENING, CLOSING, ZERO = KEY[0], KEY[-1], ord("0")
KEPT_NAMES = 8192


def as_id(value: object) -> str:
    """Ids are text. A whole number stands for its digits."""
    if isinstance(value, str):
        return value
    if isinstance(value, Integral) and not isinstance(value, bool):
        return str(value)
    raise TypeError(f"An id is text or a whole number, not {value!r}.")


def as_ids(values: Iterable[object]) -> list[str]:
    if isinstance(values, str | bytes):
        raise TypeError(f"Expected a sequence of ids, not one id: {values!r}.")
    return [value if type(value) is str else as_id(value) for value in values]


def number_column(column: Any, name: str) -> tuple[list[str], np.ndarray]:
    """The distinct ids in a sequence, array or data frame column, and each entry's position."""
    if isinstance(column, str | bytes):
        raise TypeError(f"{name} must be a sequence of ids, not one id.")
    try:
        array = pa.chunked_array(column if hasattr(column, "__arrow_c_stream__") else [column])
    except pa.ArrowException, OverflowError:
        array = pa.chunked_array([as_ids(column)], pa.large_string())
    if pa.types.is_dictionary(array.type):
        # In two steps, because Arrow cannot expand the string views that Polars gives it.
        array = array.cast(pa.dictionary(pa.int32(), pa.large_string())).cast(pa.large_string())
    if array.null_count:
        raise ValueError(f"{name} has {array.null_count:,} missing ids.")
    if not len(array):
        return [], np.empty(0, np.int32)
    encoded = array.dictionary_encode().combine_chunks()
    ids, positions = encoded.dictionary.to_pylist(), encoded.indices.to_numpy().copy()
    # Arrow would keep its working memory, which is as large as the column.
    del array, encoded
    pa.default_memory_pool().release_unused()
    return list(map(as_id, ids)), positions


def pack_ids(ids: Sequence[str], prefix: str) -> dict[str, np.ndarray]:
    """The arrays of an `IdTable` that numbers `ids` in order."""
    encoded, bucket_count = list(map(str.encode, ids)), _bucket_count(len(ids))
    hashes = np.fromiter(map(hash_bytes, encoded), np.uint64, len(ids))
    buckets = (hashes % bucket_count).astype(np.int64)
    order = buckets.argsort(kind="stable")
    records = [KEY % encoded[number] + b"%d" % number for number in order.tolist()]
    record_starts = np.cumsum([0, *map(len, records)])
    first_records = buckets[order].searchsorted(np.arange(bucket_count + 1))
    spans = np.empty((len(ids), 2), np.int64)
    spans[order, 0] = record_starts[:-1] + 1
    spans[:, 1] = spans[:, 0] + np.fromiter(map(len, encoded), np.int64, len(ids))
    return {
        f"{prefix}_records": np.frombuffer(b"".join(records), np.uint8),
        f"{prefix}_buckets": record_starts[first_records],
        f"{prefix}_spans": spans.ravel(),
    }


def _bucket_count(id_count: int) -> int:
    return id_count // 4 + 1


@kernel
def _look_up(pointer: Any, key: bytes, bucket: int) -> int:
    """The number in the key's record, or -1."""
    records, buckets = pointer[0]
    end = buckets[bucket + 1]
    for start in range(buckets[bucket], end - len(key) - 1):
        if records[start] == OPENING and records[start + 1 + len(key)] == CLOSING:
            same = True
            for place in range(len(key)):
                same &= records[start + 1 + place] == key[place]
            if same:
                number = 0
                for digit in records[start + len(key) + 2 : end]:
                    if digit == OPENING:
                        break
                    number = 10 * number + digit - ZERO
                return number
    return -1


class Names(dict[int, str]):
    """Ids by number. The first are kept, since the largest users are in most answers."""

    def __init__(self, decode: Callable[[int], str]) -> None:
        self._decode = decode

    def __missing__(self, number: int) -> str:
        name = self._decode(number)
        if number < KEPT_NAMES:
            self[number] = name
        return name


class IdTable:
    """A hash table in flat arrays, which processes can share, and this process's changes to it.

    A number is never used twice: an id that is removed and added again gets a new one.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray], prefix: str) -> None:
        records = arrays[f"{prefix}_records"]
        self._look_up = bind(_look_up, (records, arrays[f"{prefix}_buckets"]), b"", 0)
        # Single items are read much faster from a memoryview than from an array.
        self._records = records.data
        self._spans = arrays[f"{prefix}_spans"].data
        self._packed = len(self._spans) // 2
        self._bucket_count = _bucket_count(self._packed)
        self._added: list[str] = []
        self._changed: dict[str, int | None] = {}
        self._removed: list[int] = []

    def __len__(self) -> int:
        return self.end - len(self._removed)

    @property
    def end(self) -> int:
        """The first number that has not been used."""
        return self._packed + len(self._added)

    @property
    def changed(self) -> bool:
        return bool(self._changed)

    def __getitem__(self, number: int) -> str:
        if number >= self._packed:
            return self._added[number - self._packed]
        return str(self._records[self._spans[2 * number] : self._spans[2 * number + 1]], "utf-8")

    def find(self, key: str) -> int | None:
        if type(key) is not str:
            key = as_id(key)
        if key in self._changed:
            return self._changed[key]
        encoded = key.encode()
        number = self._look_up(encoded, hash_bytes(encoded) % self._bucket_count)
        return None if number < 0 else number

    def add(self, key: str) -> int:
        """The id's number, which is new if the id is."""
        number = self.find(key)
        if number is None:
            number = self._changed[as_id(key)] = self.end
            self._added.append(as_id(key))
        return number

    def remove(self, number: int) -> None:
        self._changed[self[number]] = None
        self._removed.append(number)

    def numbers(self) -> np.ndarray:
        """The numbers in use, ascending."""
        return np.delete(np.arange(self.end), self._removed)

    def all(self) -> list[str]:
        """The id of every number, removed ones included."""
        records, spans = (
            self._records.tobytes(),
            zip(self._spans[::2], self._spans[1::2], strict=True),
        )
        return [records[start:end].decode() for start, end in spans] + self._added
