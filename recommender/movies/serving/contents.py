"""Turns ids, likes and details into the flat arrays that a `Recommender` reads."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from recommender.movies.engine.history import LIKE, Histories, History
from recommender.movies.engine.item_model.model import Model
from recommender.movies.engine.rows import Rows, count_movies
from recommender.movies.engine.user_knn.index import Layout, build_index
from recommender.movies.serving.details import MovieDetails
from recommender.movies.serving.ids import pack_ids
from recommender.movies.serving.movie_table import pack_movies
from recsite.ml import bundles

# Raise it with any change to what the arrays hold. Snapshots of another version are rebuilt.
FORMAT_VERSION = 5
HISTORIES = "histories."


class Contents(NamedTuple):
    """Everything that a recommender holds, under any numbering."""

    user_ids: Sequence[str]
    users: Iterable[int]  # the numbers to keep
    movie_ids: Sequence[str]
    movies: Iterable[int]
    details: Sequence[MovieDetails]
    likes: Rows
    popularity: np.ndarray
    histories: Histories
    changed_histories: Mapping[int, History]
    model: Model | None

    @classmethod
    def of(
        cls,
        user_ids: Sequence[str],
        movie_ids: Sequence[str],
        details: Sequence[MovieDetails],
        histories: Histories,
    ) -> Contents:
        likes = Rows.checked(*histories.movies_of(LIKE), len(user_ids), len(movie_ids))
        users, movies = range(len(user_ids)), range(len(movie_ids))
        popularity = count_movies(likes.movies, len(movie_ids))
        return cls(
            user_ids, users, movie_ids, movies, details, likes, popularity, histories, {}, None
        )

    def pack(self, layout: Layout) -> dict[str, np.ndarray]:
        movies = _ranked(self.movie_ids, self.movies, self.popularity)
        renumbered = np.full(len(self.movie_ids), -1, np.int32)
        renumbered[movies] = np.arange(len(movies))
        sizes = self.likes.sizes
        if self.popularity[renumbered < 0].any():
            sizes = np.diff(self.likes.packed(renumbered)[0])
        users = _ranked(self.user_ids, self.users, sizes)
        # The ids go first, so that their working memory is free before the large arrays come.
        arrays = pack_ids([self.user_ids[user] for user in users.tolist()], "user")
        likes = self.likes.of(users).packed(renumbered)
        arrays |= build_index(*likes, self.popularity[movies], layout).to_arrays()
        histories = self.histories.packed(self.changed_histories, users, renumbered)
        arrays |= bundles.pack(histories, HISTORIES)
        if self.model:
            arrays |= self.model.renumbered(movies).to_arrays()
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
