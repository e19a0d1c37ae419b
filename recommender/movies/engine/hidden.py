"""The movies that each user has disliked or seen, which are never recommended to them."""

from collections.abc import Mapping

import numpy as np

from recommender.movies.engine.rows import Rows
from recommender.movies.engine.user_knn.overlay import NO_MOVIES


class HiddenMovies:
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._starts, self._movies = arrays["hidden_starts"].data, arrays["hidden_movies"]
        self.changed: dict[int, np.ndarray] = {}

    def of(self, user: int) -> np.ndarray:
        if user in self.changed or user + 1 >= len(self._starts):
            return self.changed.get(user, NO_MOVIES)
        return self._movies[self._starts[user] : self._starts[user + 1]]

    def set(self, user: int, movies: np.ndarray) -> None:
        if not np.array_equal(np.sort(self.of(user)), movies):
            self.changed[user] = movies

    def rows(self, user_count: int) -> Rows:
        return Rows.with_changes(np.asarray(self._starts), self._movies, self.changed, user_count)
