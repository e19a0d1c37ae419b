"""Everybody's likes as they stand now: an index, and the changes laid over it."""

from typing import NamedTuple

import numpy as np

from recommender.movies.engine.rows import Rows
from recommender.movies.engine.user_knn.counters import Counters
from recommender.movies.engine.user_knn.index import WORDS, Index, Layout
from recommender.movies.engine.user_knn.nearest import Search, search
from recommender.movies.engine.user_knn.overlay import NO_MOVIES, Overlay
from recommender.movies.engine.user_knn.ranking import METRICS, OVERLAP, SHARED, SIZE, USER
from recsite.ml.arrays import aligned_zeros, grown
from recsite.ml.kernels import bind
from recsite.ml.simd import VECTOR_WORDS, WORD

MAX_LIMIT = 1000


class Found(NamedTuple):
    """The last search's result. A few items are read much faster from views than from arrays."""

    users: memoryview
    sizes: memoryview
    scores: list[memoryview]  # by metric


class LiveLikes:
    """Users and movies are numbers, and new ones follow the index's. One thread at a time."""

    def __init__(self, index: Index, layout: Layout) -> None:
        self.index = index
        self.popularity = index.popularity.copy()
        self.total = len(index.rows)
        self.overlay = Overlay(len(index.popularity), layout.overlay_bitmaps)
        self._indexed_users = len(index.likers.sizes)
        self._row_starts = index.row_starts.data
        self._current = aligned_zeros(self._indexed_users // WORD + VECTOR_WORDS)
        self._current[:] = -1
        self._layout = layout
        self._stale = True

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
            indexed = self.index.likers.users_of(movie).tolist()
            users += [user for user in indexed if user not in self.overlay.slots]
        return users

    def set_movies(self, user: int, movies: np.ndarray) -> None:
        """Replace the user's movies, which are distinct, ascending and read-only."""
        before = self.movies_of(user)
        if np.array_equal(before, movies):
            return
        self.popularity[before] -= 1
        self.popularity[movies] += 1
        self.total += len(movies) - len(before)
        arrays = self.overlay.likers
        self.overlay.set_row(user, movies)
        if self.overlay.likers is not arrays:
            self._stale = True
        if user < self._indexed_users:
            self._current[user // WORD] &= ~(np.int64(1) << user % WORD)

    def make_room(self, movie_count: int) -> None:
        self.popularity = grown(self.popularity, movie_count)

    def rows(self, user_count: int) -> Rows:
        changed = dict(zip(self.overlay.slots, self.overlay.rows, strict=True))
        return Rows.with_changes(self.index.row_starts, self.index.rows, changed, user_count)

    def nearest(self, user: int, metric: int, limit: int) -> int:
        """Fill `found` with the other users most like `user`, best first, and say how many.

        Changed users who tie on score and size are in no set order, and may run past `limit`.
        """
        if self._stale:
            self._prepare()
        slot = self.overlay.slots.get(user, -1)
        changed = NO_MOVIES if slot < 0 else self.overlay.rows[slot]
        return self._search(user, slot, changed, metric, limit)

    def _prepare(self) -> None:
        """Gather the kernel's arguments, as they are until one of the arrays in them grows."""
        index, overlay = self.index, self.overlay.likers
        blocks = np.concatenate([index.likers.blocks, index.groups.blocks, overlay.blocks])
        rows = np.zeros((MAX_LIMIT + len(overlay.sizes), 3), np.int64)
        state = Search(
            index,
            self._current,
            overlay,
            self.overlay.users,
            int(self._layout.group_budget * len(index.group_starts)) + 1,
            rows,
            np.zeros(len(rows)),
            np.zeros(len(overlay.list_starts), np.uint8),
            Counters.with_room(blocks[:, WORDS].max()),
        )
        shared, sizes, users = (rows[:, column].data for column in (SHARED, SIZE, USER))
        scores = [shared if each == OVERLAP else state.scores.data for each in METRICS.values()]
        self.found = Found(users, sizes, scores)
        self._search, self._stale = bind(search, state, 0, 0, NO_MOVIES, 0, 0), False
