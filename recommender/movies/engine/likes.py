"""Everybody's likes as they stand now: an index, and the changes laid over it."""

import numpy as np

from recommender.movies.engine.arrays import aligned_zeros, grown
from recommender.movies.engine.index import WORDS, Index, Layout
from recommender.movies.engine.kernels import bind
from recommender.movies.engine.nearest import State, search
from recommender.movies.engine.overlay import NO_MOVIES, Overlay
from recommender.movies.engine.ranking import USER
from recommender.movies.engine.rows import Rows
from recommender.movies.engine.strips import STRIP_WORDS, WORD
from recommender.movies.engine.tally import Tally

MAX_LIMIT = 1000


class LiveLikes:
    """Users and movies are numbers, and new ones follow the index's. One thread at a time."""

    def __init__(self, index: Index, layout: Layout) -> None:
        self.index = index
        self.popularity = index.popularity.copy()
        self.total = len(index.rows)
        self.overlay = Overlay(len(index.popularity), layout.overlay_bitmaps)
        self._indexed_users = len(index.likers.sizes)
        self._row_starts = index.row_starts.data
        self._current = aligned_zeros(self._indexed_users // WORD + STRIP_WORDS)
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
        changed = dict(zip(self.overlay.users, self.overlay.rows, strict=True))
        return Rows.with_changes(self.index.row_starts, self.index.rows, changed, user_count)

    def nearest(self, user: int, query: np.ndarray, metric: int, limit: int) -> list[list[int]]:
        """Shared movies, sizes and numbers of the users most like `query` but `user`, best first.

        Changed users who tie on both counts are in no set order, and may run past `limit`.
        """
        overlay = self.overlay
        if self._stale:
            self._prepare()
        used = self._search(query, user, overlay.slots.get(user, -1), metric, limit)
        found = self._columns[:, :used].tolist()
        if overlay.users:
            first = self._indexed_users
            found[USER] = [n if n < first else overlay.users[n - first] for n in found[USER]]
        return found

    def _prepare(self) -> None:
        """Gather the kernel's arguments, as they are until one of the arrays in them grows."""
        index, overlay = self.index, self.overlay.likers
        blocks = np.concatenate([index.likers.blocks, index.crowds.blocks, overlay.blocks])
        self._state = State(
            index,
            self._current,
            overlay,
            int(self._layout.crowd_budget * len(index.crowd_starts)) + 1,
            np.zeros((MAX_LIMIT + len(overlay.sizes), 3), np.int64),
            np.zeros(len(overlay.list_starts), np.uint8),
            Tally.with_room(blocks[:, WORDS].max()),
        )
        self._columns, self._stale = self._state.rows.T, False
        self._search = bind(search, self._state, NO_MOVIES, 0, 0, 0, 0)
