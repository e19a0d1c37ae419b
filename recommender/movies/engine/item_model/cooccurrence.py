"""Counts how often two movies are liked by the same user, which is most of the work of training."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from recommender.movies.engine.item_model.links import keep_best
from recommender.movies.engine.item_model.tilt import movie_features
from recsite.ml.arrays import frozen
from recsite.ml.kernels import compiled, step
from recsite.ml.simd import address, prefetch

# Users ahead whose movies are fetched while the present one is counted.
LOOK_AHEAD = 4
LEAST_EXCESS = 0.05


class Pairs(NamedTuple):
    """Likes by user and by movie. Movies are numbered by falling popularity, and rows ascend."""

    user_starts: np.ndarray
    movies: np.ndarray
    movie_starts: np.ndarray
    users: np.ndarray
    user_weights: np.ndarray

    @classmethod
    def from_matrix(cls, user_movies: Any) -> "Pairs":
        by_movie, sizes = user_movies.tocsc(), np.diff(user_movies.indptr)
        weights = user_weights(sizes)
        weights *= sizes.sum() / max(1.0, weights @ sizes)
        return cls(*_unsigned(user_movies), *_unsigned(by_movie), weights)

    def movie_features(self, count: int) -> np.ndarray:
        return movie_features(self.movie_starts[: count + 1], self.users, np.diff(self.user_starts))


def _unsigned(matrix: Any) -> tuple[np.ndarray, np.ndarray]:
    """numba tests each signed index for being negative, which slows the inner loops."""
    indices = matrix.indices.astype(np.int32, copy=False).view(np.uint32)
    return matrix.indptr.astype(np.int64), frozen(indices)


def user_weights(sizes: np.ndarray) -> np.ndarray:
    """A pair of likes says less when it comes from someone who likes everything."""
    return np.maximum(sizes, 1).astype(np.float32) ** -0.5


@step
def beyond_chance(count: Any, expected: Any) -> Any:
    """Never quite nothing, so that a handful of users, among whom all is chance, get links."""
    return np.maximum(count - expected, LEAST_EXCESS * count)


def _share_out(progress: Callable[..., None], *arguments: Any) -> None:
    """Run `work(part, parts, ...)` on each processor."""
    parts = min(os.cpu_count() or 1, 8)
    with ThreadPoolExecutor(parts) as pool:
        list(pool.map(lambda part: progress(part, parts, *arguments), range(parts)))


def gram_matrix(pairs: Pairs, head: int) -> np.ndarray:
    """The weighted count of users who like both of two movies, for the first `head` movies.

    Only the lower triangle is filled.
    """
    gram = np.zeros((head, head), np.float32)
    _share_out(_count_head, pairs, gram)
    return gram


@compiled
def _count_head(part: int, parts: int, pairs: Pairs, gram: np.ndarray) -> None:
    for movie in range(part, len(gram), parts):
        # Single precision would round a hit's millionth like away.
        counts = np.zeros(movie + 1, np.float64)
        users = pairs.users[pairs.movie_starts[movie] : pairs.movie_starts[movie + 1]]
        for position, user in enumerate(users):
            ahead = pairs.user_starts[users[min(position + LOOK_AHEAD, len(users) - 1)]]
            for line in range(4):
                prefetch(address(pairs.movies, ahead + 16 * line))
            weight = np.float64(pairs.user_weights[user])
            for like in range(np.uint64(pairs.user_starts[user]), np.uint64(len(pairs.movies))):
                other = pairs.movies[like]
                counts[other] += weight
                if other == movie:
                    break
        for other in range(movie + 1):
            gram[movie, other] = counts[other]


def tail_excess(pairs: Pairs, head: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """For each movie after the head, the `width` that its fans like most beyond what chance gives.

    Returns those movies and the weighted excess of likes, which is zero in unused places.
    """
    popularity = np.diff(pairs.movie_starts)
    shares = (popularity / max(1, popularity.sum())).astype(np.float32)
    movies = np.zeros((len(popularity) - head, width), np.int32)
    excess = np.zeros(movies.shape, np.float32)
    _share_out(_count_tail, pairs, shares, movies, excess)
    return movies, excess


@compiled
def _count_tail(
    part: int, parts: int, pairs: Pairs, shares: np.ndarray, movies: np.ndarray, excess: np.ndarray
) -> None:
    counts = np.zeros(len(shares), np.float32)
    met = np.zeros(len(shares) + 1, np.uint32)
    for row in range(part, len(movies), parts):
        movie = len(shares) - len(movies) + row
        met_count, all_likes = np.uint64(0), 0.0
        for user in pairs.users[pairs.movie_starts[movie] : pairs.movie_starts[movie + 1]]:
            liked = pairs.movies[pairs.user_starts[user] : pairs.user_starts[user + 1]]
            weight = pairs.user_weights[user]
            all_likes += weight * len(liked)
            for other in liked:
                met[met_count] = other
                met_count += np.uint64(counts[other] == 0)
                counts[other] += weight
        for other in met[:met_count]:
            beyond = beyond_chance(counts[other], all_likes * shares[other])
            counts[other] = 0
            if beyond > excess[row, -1] and other != movie:
                keep_best(movies[row], excess[row], other, beyond)
