"""Turns ids, likes and details into the flat arrays that a `Recommender` reads."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from recommender.movies.engine.item_model.links import Model
from recommender.movies.engine.rows import Rows
from recommender.movies.engine.user_knn.index import Layout, build_index
from recommender.movies.serving.details import MovieDetails
from recommender.movies.serving.ids import pack_ids
from recommender.movies.serving.movie_table import pack_movies

# Raise it with any change to what the arrays hold. Snapshots of another version are rebuilt.
FORMAT_VERSION = 4


class Contents(NamedTuple):
    """Everything that a recommender holds, under any numbering."""

    user_ids: Sequence[str]
    users: Iterable[int]  # the numbers to keep
    movie_ids: Sequence[str]
    movies: Iterable[int]
    details: Sequence[MovieDetails]
    likes: Rows
    popularity: np.ndarray
    hidden: Rows
    model: Model | None

    def pack(self, layout: Layout) -> dict[str, np.ndarray]:
        movies = _ranked(self.movie_ids, self.movies, self.popularity)
        renumbered = np.full(len(self.movie_ids), -1, np.int32)
        renumbered[movies] = np.arange(len(movies))
        sizes = self.likes.sizes
        if self.popularity[renumbered < 0].any():
            sizes = np.diff(self.likes.packed(renumbered)[0])
        users = _ranked(self.user_ids, self.users, sizes)
        likes = self.likes.of(users).packed(renumbered)
        arrays = build_index(*likes, self.popularity[movies], layout).to_arrays()
        arrays["hidden_starts"], arrays["hidden_movies"] = self.hidden.of(users).packed(renumbered)
        if self.model:
            arrays |= self.model.renumbered(movies, self.popularity).to_arrays()
        arrays |= pack_ids([self.user_ids[user] for user in users.tolist()], "user")
        ids, details = [self.movie_ids[m] for m in movies], [self.details[m] for m in movies]
        return arrays | pack_movies(ids, details) | {"format_version": np.array([FORMAT_VERSION])}


def _ranked(ids: Sequence[str], numbers: Iterable[int], counts: np.ndarray) -> np.ndarray:
    """The numbers by falling count and then by id, so that the order of import leaves no trace."""
    by_id = sorted(numbers, key=ids.__getitem__)
    for first, second in pairwise(map(ids.__getitem__, by_id)):
        if first == second:
            raise ValueError(f"The id {first!r} is listed twice.")
    order = np.array(by_id, np.int64)
    return order[np.argsort(-counts[order], kind="stable")]
