"""Each user's movies, on their way into an index."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

ENTRIES_PER_CHUNK = 1 << 20


class Rows(NamedTuple):
    """User i has `movies[starts[i]:][:sizes[i]]`, so that users can be reordered without a copy."""

    starts: np.ndarray
    sizes: np.ndarray
    movies: np.ndarray

    @classmethod
    def checked(cls, indptr: Any, columns: Any, user_count: int, movie_count: int) -> Rows:
        starts, movies = np.asarray(indptr, np.int64), np.asarray(columns, np.int32)
        sizes = np.diff(starts)
        if (
            len(sizes) != user_count
            or (sizes < 0).any()
            or (starts[[0, -1]] != (0, len(movies))).any()
        ):
            raise ValueError(
                "indptr must rise from 0 to the count of movies, a step for each user."
            )
        if len(movies) and not 0 <= movies.min() <= movies.max() < movie_count:
            raise ValueError("movie_columns must hold positions in movie_ids.")
        return cls(starts[:-1], sizes, movies)

    @classmethod
    def with_changes(
        cls,
        indptr: np.ndarray,
        movies: np.ndarray,
        changed: Mapping[int, np.ndarray],
        user_count: int,
    ) -> Rows:
        starts, sizes = np.zeros((2, user_count), np.int64)
        starts[: len(indptr) - 1], sizes[: len(indptr) - 1] = indptr[:-1], np.diff(indptr)
        users = list(changed)
        sizes[users] = list(map(len, changed.values()))
        starts[users] = len(movies) + sizes[users].cumsum() - sizes[users]
        return cls(starts, sizes, np.concatenate([movies, *changed.values()]))

    def of(self, users: np.ndarray) -> Rows:
        return Rows(self.starts[users], self.sizes[users], self.movies)

    def packed(self, renumbered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`indptr` and the renumbered movies, ascending in each row. A number of -1 drops one."""
        indptr = np.concatenate([[0], self.sizes.cumsum()])
        packed = np.empty(indptr[-1], np.int32)
        # Users of one size form a matrix, which NumPy sorts far faster than row by row.
        for users, size in self.by_size():
            places = np.arange(size)
            matrix = renumbered.take(self.movies.take(self.starts[users, None] + places))
            matrix.sort()
            if ((matrix[:, 1:] == matrix[:, :-1]) & (matrix[:, 1:] >= 0)).any():
                raise ValueError("A user's row names the same movie twice.")
            packed[indptr[users, None] + places] = matrix
        if packed.min(initial=0) < 0:
            dropped = np.flatnonzero(packed < 0)
            return indptr - dropped.searchsorted(indptr), np.delete(packed, dropped)
        return indptr, packed

    def by_size(self) -> Iterator[tuple[np.ndarray, int]]:
        users = np.argsort(-self.sizes, kind="stable")
        sizes = self.sizes[users]
        for first, end in pairwise([*np.flatnonzero(np.diff(sizes, prepend=-1)), len(sizes)]):
            step = max(1, ENTRIES_PER_CHUNK // max(1, sizes[first]))
            for low, high in pairwise([*range(first, end, step), end]):
                yield users[low:high], sizes[first]


def count_movies(movies: np.ndarray, movie_count: int) -> np.ndarray:
    """How often each movie occurs. In chunks, because `bincount` copies its input to 64 bits."""
    counts = np.zeros(movie_count, np.int64)
    for start in range(0, len(movies), ENTRIES_PER_CHUNK):
        counts += np.bincount(movies[start : start + ENTRIES_PER_CHUNK], minlength=movie_count)
    return counts
