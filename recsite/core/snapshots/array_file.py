"""A snapshot's file: arrays end to end, described by a layout that is stored elsewhere."""

import math
import mmap
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xxhash

ALIGNMENT = 64


class DamagedFileError(OSError):
    pass


class Description(NamedTuple):
    size: int
    checksum: str
    layout: dict[str, Any]


def write(path: Path, arrays: Mapping[str, np.ndarray]) -> Description:
    digest = xxhash.xxh3_128()
    layout = {}
    with path.open("xb") as file:

        def put(data: Any) -> None:
            file.write(data)
            digest.update(data)

        for name, array in arrays.items():
            # At least one byte of padding, since an empty file cannot be mapped.
            put(bytes(ALIGNMENT - file.tell() % ALIGNMENT))
            layout[name] = {"dtype": array.dtype.str, "shape": array.shape, "offset": file.tell()}
            put(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        put(b"\0")
        file.flush()
        os.fsync(file.fileno())
        return Description(file.tell(), digest.hexdigest(), layout)


class MappedArrays:
    """A verified file's arrays, read-only and shared with every process that maps it."""

    def __init__(self, path: Path, expected: Description) -> None:
        self._file = path.open("rb")
        self._stamp = self._read_stamp()
        if self._stamp[0] != expected.size:
            raise DamagedFileError(f"{path.name} has {self._stamp[0]} of {expected.size} bytes")
        memory = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        if xxhash.xxh3_128_hexdigest(memory) != expected.checksum:
            raise DamagedFileError(f"{path.name} does not match its checksum")
        self.size = expected.size
        self.arrays = {
            name: np.frombuffer(
                memory, part["dtype"], math.prod(part["shape"]), part["offset"]
            ).reshape(part["shape"])
            for name, part in expected.layout.items()
        }

    def is_intact(self) -> bool:
        """False once anything has written to the file, which changes the arrays under us."""
        return self._read_stamp() == self._stamp

    def _read_stamp(self) -> tuple[int, int]:
        status = os.fstat(self._file.fileno())
        return status.st_size, status.st_mtime_ns

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
