"""The users who changed since the index was built, kept as one more block that can be edited."""

import numpy as np

from recommender.movies.engine.user_knn.index import Likers
from recsite.ml.arrays import frozen, grown
from recsite.ml.simd import VECTOR_BITS, WORD

NO_MOVIES = frozen(np.empty(0, np.int32))


class Overlay:
    """A user keeps one slot, their position in the block. Arrays double when they are full."""

    def __init__(self, movie_count: int, bitmap_count: int) -> None:
        self.slots: dict[int, int] = {}
        self.users = np.zeros(0, np.int64)
        self.rows: list[np.ndarray] = []
        self._bitmaps = np.zeros((bitmap_count, 0), np.int64)
        self._sizes = np.zeros(0, np.int32)
        self._spans = np.zeros((movie_count, 2), np.uint32)
        self._room_ends = np.zeros(movie_count, np.uint32)
        self._lists = np.zeros(0, np.uint32)
        self._lists_used = 0
        self._publish()

    def set_row(self, user: int, movies: np.ndarray) -> None:
        """Replace the user's movies, which are distinct and ascending."""
        if user not in self.slots:
            self._add_slot(user)
        slot = self.slots[user]
        if len(movies) and movies[-1] >= len(self._spans):
            self._spans = grown(self._spans, movies[-1] + 1)
            self._room_ends = grown(self._room_ends, movies[-1] + 1)

        before = set(self.rows[slot].tolist())
        changed = np.array(sorted(before.symmetric_difference(movies.tolist())), np.int64)
        first_listed = changed.searchsorted(len(self._bitmaps))
        self._bitmaps[changed[:first_listed], slot // WORD] ^= np.int64(1) << slot % WORD
        listed = changed[first_listed:].tolist()
        for movie in before.intersection(listed):
            self._unlist(slot, movie)
        self._list(slot, np.array([movie for movie in listed if movie not in before], np.int64))
        self.rows[slot] = movies
        self._sizes[slot] = len(movies)
        published = self.likers.sizes, self.likers.list_starts, self.likers.lists
        if list(map(len, published)) != [len(self._sizes), len(self._spans), len(self._lists)]:
            self._publish()

    def users_of(self, movie: int) -> list[int]:
        if movie >= len(self._spans):
            return []
        return self.users[self.likers.users_of(movie)].tolist()

    def _add_slot(self, user: int) -> None:
        slot = self.slots[user] = len(self.slots)
        if slot == len(self._sizes):
            self._sizes = grown(self._sizes, slot + VECTOR_BITS)
            self.users = grown(self.users, len(self._sizes))
            self._bitmaps = grown(self._bitmaps.T, len(self._sizes) // WORD).T.copy()
        self.users[slot] = user
        self.rows.append(NO_MOVIES)

    def _list(self, slot: int, movies: np.ndarray) -> None:
        for movie in movies[self._spans[movies, 1] == self._room_ends[movies]].tolist():
            self._move_list(movie)
        self._lists[self._spans[movies, 1]] = slot
        self._spans[movies, 1] += 1

    def _move_list(self, movie: int) -> None:
        """Move a full list to the end, with room to double."""
        start, end = self._spans[movie].tolist()
        new_start, length = self._lists_used, end - start
        self._lists_used += max(8, 2 * length)
        self._lists = grown(self._lists, self._lists_used)
        self._lists[new_start : new_start + length] = self._lists[start:end]
        self._spans[movie] = new_start, new_start + length
        self._room_ends[movie] = self._lists_used

    def _unlist(self, slot: int, movie: int) -> None:
        slots = self._lists[slice(*self._spans[movie])]
        slots[slots == slot] = slots[-1]
        self._spans[movie, 1] -= 1

    def _publish(self) -> None:
        rows, words = self._bitmaps.shape
        blocks = np.array([[0, words, 0, rows]], np.int64)
        arrays: list[np.ndarray] = [blocks, self._bitmaps.ravel(), self._spans, self._lists]
        any_size = np.tile(np.array([1, 2**31 - 1], np.int32), (len(self._sizes) // VECTOR_BITS, 1))
        self.likers = Likers(*map(frozen, [*arrays, self._sizes, any_size]))
