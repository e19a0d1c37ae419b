"""Counts how often two movies have the same user, which is most of the work of training."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from recommender.movies.engine.item_model.weights import strongest
from recsite.ml.arrays import frozen
from recsite.ml.kernels import compiled
from recsite.ml.simd import address, prefetch

# Users ahead whose movies are fetched while the present one is counted.
LOOK_AHEAD = 4


def processors() -> int:
    return min(os.process_cpu_count() or 1, 8)


def as_matrix(starts: np.ndarray, columns: np.ndarray, width: int, values: Any = None) -> Any:
    values = np.ones(len(columns), np.bool_) if values is None else values
    # SciPy would widen the columns to match 64-bit starts.
    starts = starts.astype(sparse.get_index_dtype(maxval=len(columns)))
    return sparse.csr_array((values, columns, starts), (len(starts) - 1, width))


class Pairs(NamedTuple):
    """Events by user and by movie. Indices are unsigned, which numba's loops are quicker with."""

    user_starts: np.ndarray
    movies: np.ndarray
    movie_starts: np.ndarray
    users: np.ndarray
    user_weights: np.ndarray

    @classmethod
    def of(cls, user_movies: Any, movie_users: Any, weights: np.ndarray) -> Pairs:
        return cls(*_unsigned(user_movies), *_unsigned(movie_users), weights.astype(np.float32))


def _unsigned(matrix: Any) -> tuple[np.ndarray, np.ndarray]:
    indices = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    return matrix.indptr.astype(np.int64), frozen(indices)


def gram_matrix(pairs: Pairs, head: int) -> np.ndarray:
    """The weighted count of users who like both of two movies, for the first `head` movies.

    Each user's movies must ascend. Only the lower triangle is filled.
    """
    gram, parts = np.zeros((head, head), np.float32), processors()

    def count_part(part: int) -> None:
        for movie in range(part, head, parts):
            # Single precision would round a hit's millionth like away.
            counts = np.zeros(movie + 1)
            _count_earlier(pairs, movie, counts)
            gram[movie, : movie + 1] = counts

    with ThreadPoolExecutor(parts) as pool:
        list(pool.map(count_part, range(parts)))
    return gram


@compiled
def _count_earlier(pairs: Pairs, movie: int, counts: np.ndarray) -> None:
    end = pairs.movie_starts[movie + 1]
    for fan in range(pairs.movie_starts[movie], end):
        ahead = pairs.user_starts[pairs.users[min(fan + LOOK_AHEAD, end - 1)]]
        for line in range(4):
            prefetch(address(pairs.movies, ahead + 16 * line))
        user = pairs.users[fan]
        weight = np.float64(pairs.user_weights[user])
        for like in range(np.uint64(pairs.user_starts[user]), np.uint64(len(pairs.movies))):
            other = pairs.movies[like]
            counts[other] += weight
            if other == movie:
                break


class Window(NamedTuple):
    """Which of a user's events count as near to one of them, and for how much."""

    positions: np.ndarray  # beside `Pairs.users`: where the event is in `Pairs.movies`
    first_gap: int  # in places
    gap_weights: np.ndarray  # from that gap on
    event_weights: np.ndarray  # beside `Pairs.movies`

    @classmethod
    def whole(cls) -> Window:
        """All of them, equally."""
        return cls(np.zeros(0, np.int32), 0, *np.zeros((2, 0), np.float32))


def neighbours(
    pairs: Pairs,
    window: Window,
    first: int,
    width: int,
    weigh: Callable[[int, np.ndarray, np.ndarray], np.ndarray],
) -> Any:
    """A sparse matrix with the `width` strongest neighbours of each movie from `first` on.

    `weigh(movie, others, counts)` turns counts of nearby events into weights.
    """
    movie_count = len(pairs.movie_starts) - 1
    counts, met = np.zeros(movie_count, np.float32), np.zeros(movie_count + 1, np.int32)
    sizes, columns, values = np.zeros(movie_count, np.int64), [met[:0]], [counts[:0]]
    for movie in (first + np.flatnonzero(np.diff(pairs.movie_starts[first:]))).tolist():
        others = met[: _count_near(*pairs, *window, movie, counts, met)]
        weights = weigh(movie, others, counts.take(others)) * (others != movie)
        counts[others] = 0
        kept = strongest(weights, width)
        columns.append(others[kept].copy())
        values.append(weights[kept].astype(np.float32))
        sizes[movie] = len(columns[-1])
    starts = np.r_[0, sizes.cumsum()]
    matrix = as_matrix(starts, np.concatenate(columns), movie_count, np.concatenate(values))
    matrix.eliminate_zeros()
    return matrix


@compiled
def _count_near(
    user_starts: np.ndarray,
    movies: np.ndarray,
    movie_starts: np.ndarray,
    users: np.ndarray,
    user_weights: np.ndarray,
    positions: np.ndarray,
    first_gap: int,
    gap_weights: np.ndarray,
    event_weights: np.ndarray,
    movie: int,
    counts: np.ndarray,
    met: np.ndarray,
) -> Any:
    """Add to `counts`, and list in `met` the movies that were counted. Says how many they are."""
    met_count, last = np.uint64(0), movie_starts[movie + 1] - 1
    for own in range(movie_starts[movie], last + 1):
        user, ahead = users[own], min(own + LOOK_AHEAD, last)
        start, end, origin = user_starts[user], user_starts[user + 1], 0
        if len(positions):
            prefetch(address(movies, positions[ahead] + first_gap))
            prefetch(address(event_weights, positions[ahead] + first_gap))
            origin = positions[own] + first_gap
            start, end = max(start, origin), max(0, min(end, origin + len(gap_weights)))
        else:
            prefetch(address(movies, user_starts[users[ahead]]))
        for event in range(np.uint64(start), np.uint64(end)):
            other, weight = movies[event], user_weights[user]
            if len(positions):
                weight *= gap_weights[np.int64(event) - origin] * event_weights[event]
            met[met_count] = other
            met_count += np.uint64(counts[other] == 0)
            counts[other] += weight
    return np.int64(met_count)
