"""A file's likes as compact rows on disk, so that an import's memory does not grow with it."""

import tempfile
from collections.abc import Iterator
from typing import Self

import numpy as np

from recommender.movies.importing.formats.likes import LikesBatch
from recsite.core.importing.tables.batches import Coded
from recsite.core.storage import data_folder

ROWS_PER_RUN = 8_000_000


class Spool:
    """Rows have the batches' own columns, and `users` and `movies` as places in these lists."""

    def __init__(self) -> None:
        self.users: dict[str, int] = {}
        self.movies: dict[str, int] = {}
        self.count = 0
        self._type: np.dtype | None = None
        # Not in the system's temporary folder, which is often held in memory.
        self._file = tempfile.TemporaryFile(dir=data_folder.folder("scratch"))  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def add(self, batch: LikesBatch) -> None:
        columns = batch.columns | {
            "users": _places(batch.users, self.users),
            "movies": _places(batch.movies, self.movies),
        }
        self._type = np.dtype([(name, column.dtype) for name, column in columns.items()])
        rows = np.empty(len(batch.users.codes), self._type)
        for name, column in columns.items():
            rows[name] = column
        self._file.write(rows.tobytes())
        self.count += len(rows)

    def runs(self) -> Iterator[np.ndarray]:
        self._file.seek(0)
        for _ in range(0, self.count, ROWS_PER_RUN):
            yield np.fromfile(self._file, self._type, ROWS_PER_RUN)


def _places(column: Coded, known: dict[str, int]) -> np.ndarray:
    places = [known.setdefault(value, len(known)) for value in column.values]
    return np.array(places, np.int32)[column.codes]
