"""What each user has liked, disliked and seen, and when."""

from collections.abc import Iterator, Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np

from recommender.movies.constants import Kind
from recommender.movies.engine.rows import Rows, count_movies

# NumPy compares with these many times faster than with the enumeration's members.
LIKE, DISLIKE, SEEN = Kind.LIKE.value, Kind.DISLIKE.value, Kind.SEEN.value
# A movie that is kept out of the user's lists, and says nothing more.
EXCLUDED = Kind.NONE.value
# The time of an event that was given none.
UNDATED = 0.0


class History(NamedTuple):
    """Events, which are one user's unless a `Histories` holds them."""

    movies: np.ndarray = np.zeros(0, np.int32)
    kinds: np.ndarray = np.zeros(0, np.int8)
    times: np.ndarray = np.zeros(0, np.float64)  # seconds since 1970

    @classmethod
    def of(cls, movies: object, kinds: object, times: object) -> History:
        """One kind or time may stand for all."""
        numbers = np.asarray(movies, np.int32)
        return cls(
            numbers, np.full(len(numbers), kinds, np.int8), np.full(len(numbers), times, float)
        )

    @classmethod
    def of_lists(cls, by_kind: Mapping[int, np.ndarray]) -> History:
        """Each list is oldest first, and they all end now."""
        parts = [cls.of(row, kind, np.arange(-len(row), 0)) for kind, row in by_kind.items()]
        return cls.joined(*parts).in_order()

    @classmethod
    def joined(cls, *parts: History) -> History:
        return cls(*map(np.concatenate, zip(cls(), *parts, strict=True)))

    def at(self, which: np.ndarray | slice) -> History:
        return History(self.movies[which], self.kinds[which], self.times[which])

    def in_order(self) -> History:
        """Oldest first. Events of one moment go by movie, so that their arrival leaves no trace."""
        return self.at(np.lexsort((self.movies, self.times)))

    def movies_of(self, kind: int) -> np.ndarray:
        return self.movies[self.kinds == kind]


class Histories(NamedTuple):
    """Every user's events. In a snapshot each user's are in order, and name no movie twice."""

    starts: np.ndarray  # (users + 1,), into the events
    events: History

    @classmethod
    def undated(cls, starts: np.ndarray, movies: np.ndarray, kind: int) -> Histories:
        kinds, times = (np.broadcast_to(each, len(movies)) for each in (np.int8(kind), UNDATED))
        return cls(
            np.asarray(starts, np.int64), History(np.asarray(movies, np.int32), kinds, times)
        )

    @classmethod
    def grouped(cls, users: np.ndarray, events: History, user_count: int) -> Histories:
        """`events[i]` is of `users[i]`. Each user's stay in the order given."""
        starts = np.r_[0, count_movies(users, user_count).cumsum()]
        is_grouped = (users[1:] >= users[:-1]).all()
        return cls(starts, events if is_grouped else events.at(_stable_order(users)))

    def with_others(self, others: Histories, movie_count: int) -> Histories:
        """With each user's other events too, but for those of movies that they have here."""
        if not others.starts[-1]:
            return self
        users = np.r_[others.users(), self.users()]
        events = History.joined(others.events, self.events)
        return self.grouped(users, events, len(self.starts) - 1).distinct(movie_count)

    def distinct(self, movie_count: int) -> Histories:
        """With only the latest event of each user and movie, or of equals the last."""
        pairs = self.users() * np.int64(movie_count) + self.events.movies
        order = np.lexsort((self.events.times, pairs))
        kept = np.zeros(len(pairs), np.bool_)
        kept[order[np.diff(pairs[order], append=-1) != 0]] = True
        return self.where(kept)

    def of(self, user: int) -> History:
        if user + 1 >= len(self.starts):
            return History()
        return self.events.at(slice(*self.starts[user : user + 2].tolist()))

    def users(self) -> np.ndarray:
        """Each event's user."""
        return np.arange(len(self.starts) - 1, dtype=np.int32).repeat(np.diff(self.starts))

    def where(self, kept: np.ndarray) -> Histories:
        """The same users, with only the events whose flag is set."""
        return self if kept.all() else Histories(self._starts_of(kept), self.events.at(kept))

    def movies_of(self, *kinds: int) -> tuple[np.ndarray, np.ndarray]:
        """Where each user's events of these kinds start, and the movies."""
        kept = reduce(np.logical_or, (self.events.kinds == kind for kind in kinds))
        if kept.all():
            return self.starts, self.events.movies
        return self._starts_of(kept), self.events.movies[kept]

    def packed(
        self, changed: Mapping[int, History], users: np.ndarray, renumbered: np.ndarray
    ) -> Histories:
        """These users' histories in order, with new numbers for the movies. -1 drops one."""
        sizes = np.zeros(max(len(self.starts), users.max(initial=0), *changed) + 1, np.int64)
        sizes[: len(self.starts) - 1] = np.diff(self.starts)
        sizes[list(changed)] = [len(history.movies) for history in changed.values()]
        starts = np.r_[0, sizes[users].cumsum()]
        events = History(*(np.empty(starts[-1], column.dtype) for column in History()))
        for targets, matrix in self._by_size(changed, users, starts):
            matrix = matrix._replace(movies=renumbered.take(matrix.movies))
            _sort_rows(matrix)
            for column, values in zip(events, matrix, strict=True):
                column[targets] = values
        return Histories(starts, events).where(events.movies >= 0)

    def _by_size(
        self, changed: Mapping[int, History], users: np.ndarray, starts: np.ndarray
    ) -> Iterator[tuple[np.ndarray, History]]:
        """Users of one size as a matrix, which NumPy sorts far faster than row by row."""
        is_changed, sizes = np.isin(users, list(changed)), np.diff(starts)
        laid_over = [changed[user] for user in users[is_changed].tolist()]
        kept = np.flatnonzero(~is_changed & (sizes > 0))
        for positions, firsts, events in (
            (kept, self.starts[users[kept]], self.events),
            (
                np.flatnonzero(is_changed),
                sizes[is_changed].cumsum() - sizes[is_changed],
                History.joined(*laid_over),
            ),
        ):
            for chosen, size in Rows(firsts, sizes[positions], events.movies).by_size():
                places = np.arange(size)
                sources = firsts[chosen, None] + places
                yield starts[positions[chosen], None] + places, events.at(sources)

    def _starts_of(self, kept: np.ndarray) -> np.ndarray:
        return np.flatnonzero(kept).searchsorted(self.starts)


def _stable_order(numbers: np.ndarray) -> np.ndarray:
    """As `argsort`, but many times faster: each number is sorted with its position in one word."""
    keys = numbers.astype(np.int64)
    keys <<= 32
    keys |= np.arange(len(keys), dtype=np.uint32)
    keys.sort()
    return keys.astype(np.uint32)


def _sort_rows(matrix: History) -> None:
    movies, _, times = matrix
    tied = times[:, 1:] == times[:, :-1]
    disordered = (times[:, 1:] < times[:, :-1]) | (tied & (movies[:, 1:] < movies[:, :-1]))
    rows = np.flatnonzero(disordered.any(axis=1))
    # One quick sort does for rows whose times all differ, or are all the same.
    keys = np.where(tied[rows].all(axis=1, keepdims=True), movies[rows], times[rows])
    order = keys.argsort(axis=1)
    keys = np.take_along_axis(keys, order, 1)
    ties = np.flatnonzero((keys[:, 1:] == keys[:, :-1]).any(axis=1))
    order[ties] = np.lexsort((movies[rows[ties]], times[rows[ties]]))
    order += rows[:, None] * movies.shape[1]
    for column in matrix:
        column[rows] = column.take(order)
