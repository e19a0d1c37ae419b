"""Everybody's likes as they stand now: an index, and the changes laid over it."""

from collections.abc import Callable

import numpy as np

from recommender.movies.engine import nearest
from recommender.movies.engine.arrays import frozen, grown, specialised
from recommender.movies.engine.index import Index, Layout, users_of
from recommender.movies.engine.lanes import LANES
from recommender.movies.engine.overlay import NO_MOVIES, Overlay

MAX_LIMIT = 1000
# Narrow counters are quicker, and hold the count of any query up to this size.
NARROW_QUERY = np.iinfo(np.int16).max


class LiveLikes:
    """Users and movies are numbers, and new ones follow the index's. One thread at a time."""

    def __init__(self, index: Index, layout: Layout) -> None:
        self.index = index
        self.popularity = index.popularity.copy()
        self.total = len(index.rows)
        self.overlay = Overlay(len(index.popularity), layout.overlay_bitmaps)
        self._indexed_users = len(index.likers.sizes)
        self._row_starts = index.row_starts.data
        self._replaced = np.zeros(self._indexed_users, np.bool_)
        self._search: Callable[..., int] | None = None
        self._make_room()

    def movies_of(self, user: int) -> np.ndarray:
        """The user's movies, ascending."""
        slot = self.overlay.slots.get(user)
        if slot is not None:
            return self.overlay.rows[slot]
        if user >= self._indexed_users:
            return NO_MOVIES
        return self.index.rows[self._row_starts[user] : self._row_starts[user + 1]]

    def users_of(self, movie: int) -> list[int]:
        users = self.overlay.users_of(movie)
        if movie < len(self.index.popularity):
            indexed = users_of(self.index.likers, movie)
            users += indexed[~self._replaced[indexed]].tolist()
        return users

    def set_movies(self, user: int, movies: np.ndarray) -> None:
        """Replace the user's movies, which are distinct and ascending."""
        before, movies = self.movies_of(user), frozen(movies.astype(np.int32))
        if np.array_equal(before, movies):
            return
        if len(movies):
            self.popularity = grown(self.popularity, movies[-1] + 1)
        self.popularity[before] -= 1
        self.popularity[movies] += 1
        self.total += len(movies) - len(before)
        self.overlay.set_row(user, movies)
        if user < self._indexed_users:
            self._replaced[user] = True
        if len(self.overlay.likers.sizes) + MAX_LIMIT >= len(self._ranking):
            self._make_room()

    def rows(self, user_count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """`starts, sizes, movies`, where user i likes `movies[starts[i]:][:sizes[i]]`."""
        starts, sizes = np.zeros((2, user_count), np.int64)
        starts[: self._indexed_users] = self.index.row_starts[:-1]
        sizes[: self._indexed_users] = self.index.likers.sizes
        changed = self.overlay.likers.sizes[: len(self.overlay.users)]
        starts[self.overlay.users] = len(self.index.rows) + changed.cumsum() - changed
        sizes[self.overlay.users] = changed
        return starts, sizes, np.concatenate([self.index.rows, *self.overlay.rows])

    def nearest(self, user: int, query: np.ndarray, metric: int, limit: int) -> list[list[int]]:
        """`[shared, size, user]` for the users most like `query`, best first, leaving out `user`.

        Changed users who tie on both counts are in no set order, and may run past `limit`.
        """
        overlay = self.overlay
        arguments = (
            self.index.likers,
            self._replaced,
            overlay.likers,
            query,
            user,
            overlay.slots.get(user, -1),
            metric,
            limit,
            self._ranking,
        )
        if len(query) > NARROW_QUERY:
            used = nearest.search(*arguments, self._counts.astype(np.int32), self._alive)
        else:
            if self._search is None:
                self._search = specialised(nearest.search, *arguments, self._counts, self._alive)
            used = self._search(*arguments, self._counts, self._alive)
        found = self._ranking[:used].tolist()
        if overlay.users:
            for row in found:
                if row[2] >= self._indexed_users:
                    row[2] = overlay.users[row[2] - self._indexed_users]
        return found

    def _make_room(self) -> None:
        slots = len(self.overlay.likers.sizes)
        words = self.index.likers.blocks[:, 1].max(initial=slots // LANES)
        self._ranking = np.zeros((MAX_LIMIT + slots + 1, 3), np.int64)
        self._counts = np.zeros(words * LANES, np.int16)
        self._alive = np.zeros(words, np.int64)
