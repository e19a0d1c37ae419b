"""The movie recommender as Python sees it. It owns ids and ties, and knows nothing of Django."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from threading import RLock
from typing import Any, NamedTuple, Self

import numpy as np

from recommender.movies.engine.arrays import frozen
from recommender.movies.engine.index import Index, Layout, build_index, count_movies
from recommender.movies.engine.likes import MAX_LIMIT, LiveLikes
from recommender.movies.engine.overlay import NO_MOVIES
from recommender.movies.engine.ranking import METRICS, OVERLAP, SHARED, SIZE, USER, score
from recommender.movies.ids import IdTable, as_id, number_column, pack_ids

# Twice as quick as calling a named tuple's class.
_new_tuple = tuple.__new__


class Match(NamedTuple):
    user: str
    score: float


class UnknownUserError(KeyError):
    """No user has this id."""


class Recommender:
    """Finds similar users, exactly, and follows changes as they are made.

    Ids are text; a whole number stands for its digits. Threads may share one, and take turns.
    """

    FORMAT_VERSION = 1
    layout = Layout()

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._arrays = {name: frozen(array) for name, array in arrays.items()}
        self._users = IdTable(self._arrays, "user")
        self._movies = IdTable(self._arrays, "movie")
        self._likes = LiveLikes(Index.from_arrays(self._arrays), self.layout)
        self._lock = RLock()

    @classmethod
    def from_likes(cls, users: Any, movies: Any) -> Self:
        """`users[i]` likes `movies[i]`. Each is a sequence, array or data frame column."""
        from scipy.sparse import csr_array

        user_ids, rows = number_column(users, "users")
        movie_ids, columns = number_column(movies, "movies")
        if len(rows) != len(columns):
            raise ValueError(f"There are {len(rows):,} users but {len(columns):,} movies.")
        shape = len(user_ids), len(movie_ids)
        matrix = csr_array((np.ones(len(rows), np.bool_), (rows, columns)), shape)
        del rows, columns
        return cls.from_rows(user_ids, movie_ids, matrix.indptr, matrix.indices)

    @classmethod
    def from_rows(
        cls, user_ids: Sequence[str], movie_ids: Sequence[str], indptr: Any, movie_columns: Any
    ) -> Self:
        """User i likes the movies at the positions `movie_columns[indptr[i]:indptr[i + 1]]`."""
        starts, columns = np.asarray(indptr, np.int64), np.asarray(movie_columns, np.int32)
        sizes = np.diff(starts)
        if len(sizes) != len(user_ids) or (sizes < 0).any() or sizes.sum() != len(columns):
            raise ValueError("indptr must rise from 0 to the count of likes, a step for each user.")
        if len(columns) and not 0 <= columns.min() <= columns.max() < len(movie_ids):
            raise ValueError("movie_columns must hold positions in movie_ids.")
        popularity = count_movies(columns, len(movie_ids))
        users = _ranked(user_ids, range(len(user_ids)), sizes)
        movies = _ranked(movie_ids, range(len(movie_ids)), popularity)
        index = build_index(starts[users], sizes[users], columns, popularity, movies, cls.layout)
        return cls(_packed(index, user_ids, users, movie_ids, movies))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Open what `to_arrays` gave. The arrays are neither copied nor written to."""
        return cls(arrays)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Flat numeric arrays, with every change folded in."""
        with self._lock:
            likes = self._likes
            if not (likes.overlay.users or self._users.changed or self._movies.changed):
                return dict(self._arrays)
            user_ids, movie_ids = self._users.all(), self._movies.all()
            starts, sizes, columns = likes.rows(len(user_ids))
            popularity = likes.popularity
            users = _ranked(user_ids, self._users.numbers().tolist(), sizes)
            movies = _ranked(movie_ids, self._movies.numbers().tolist(), popularity)
            index = build_index(
                starts[users], sizes[users], columns, popularity, movies, self.layout
            )
            return _packed(index, user_ids, users, movie_ids, movies)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.to_arrays(),)

    def set_likes(self, user: str, movies: Iterable[str]) -> None:
        """Replace all of a user's likes. The user and the movies may be new."""
        user, liked = as_id(user), {as_id(movie) for movie in movies}
        with self._lock:
            numbers = np.array(sorted(map(self._movies.add, liked)), np.int32)
            self._likes.set_movies(self._users.add(user), numbers)

    def remove_user(self, user: str) -> None:
        with self._lock:
            number = self._users.find(user)
            if number is not None:
                self._likes.set_movies(number, NO_MOVIES)
                self._users.remove(number)

    def remove_movie(self, movie: str) -> None:
        """Takes time in proportion to the movie's likes."""
        with self._lock:
            number = self._movies.find(movie)
            if number is not None:
                for user in self._likes.users_of(number):
                    liked = self._likes.movies_of(user)
                    self._likes.set_movies(user, liked[liked != number])
                self._movies.remove(number)

    def __contains__(self, user: str) -> bool:
        return self._users.find(user) is not None

    @property
    def user_count(self) -> int:
        return len(self._users)

    @property
    def movie_count(self) -> int:
        return len(self._movies)

    @property
    def total_likes(self) -> int:
        return self._likes.total

    def likes_of(self, user: str) -> list[str]:
        """The user's movies, roughly from the most popular down."""
        with self._lock:
            liked = self._likes.movies_of(self._number_of(user))
            return [self._movies[movie] for movie in liked.tolist()]

    def like_count(self, movie: str) -> int:
        with self._lock:
            number = self._movies.find(movie)
            return 0 if number is None else int(self._likes.popularity[number])

    def find_similar_user(self, user: str, metric: str = "overlap") -> Match | None:
        """The most similar other user, or None if nobody shares a movie."""
        matches = self._similar(user, 1, metric)
        return matches[0] if matches else None

    def find_similar_users(
        self, user: str, limit: int = 10, metric: str = "overlap"
    ) -> list[Match]:
        """The most similar users by `overlap`, `cosine` or `jaccard`, best first.

        Ties go to the user with more likes, and then to the smaller id by code point.
        """
        return self._similar(user, _checked_limit(limit), metric)

    def _similar(self, user: str, limit: int, metric: str) -> list[Match]:
        kind = METRICS.get(metric)
        if kind is None:
            raise ValueError(f"The metric must be one of {', '.join(METRICS)}, not {metric!r}.")
        with self._lock:
            number, likes, ids = self._number_of(user), self._likes, self._users
            query = likes.movies_of(number)
            found: list[Any] = likes.nearest(number, query, kind, limit)
            for row in found:
                row[USER] = ids[row[USER]]
            if likes.overlay.users and len(found) > 1:
                # The index numbers tied users in the order of their ids, but the overlay cannot.
                ties = groupby(found, itemgetter(SHARED, SIZE))
                found = [row for _, tied in ties for row in sorted(tied)][:limit]
        matches = []
        for shared, size, other in found:
            value = shared if kind == OVERLAP else score(kind, shared, size, len(query))
            matches.append(_new_tuple(Match, (other, value)))
        return matches

    def warm_up(self) -> None:
        """Compile or load the kernels, so that the first query does not wait for them."""
        with self._lock:
            self._likes.nearest(-1, NO_MOVIES, OVERLAP, 1)

    def _number_of(self, user: str) -> int:
        number = self._users.find(user)
        if number is None:
            raise UnknownUserError(user)
        return number


def _checked_limit(limit: Any) -> int:
    whole = type(limit) is int or isinstance(limit, np.integer)
    if not whole or not 0 < limit <= MAX_LIMIT:
        raise ValueError(f"The limit must be a whole number from 1 to {MAX_LIMIT}, not {limit!r}.")
    return int(limit)


def _ranked(ids: Sequence[str], numbers: Iterable[int], counts: np.ndarray) -> np.ndarray:
    """The numbers by falling count and then by id, so that the order of import leaves no trace."""
    by_id = sorted(numbers, key=ids.__getitem__)
    for first, second in pairwise(map(ids.__getitem__, by_id)):
        if first == second:
            raise ValueError(f"The id {first!r} is listed twice.")
    order = np.array(by_id, np.int64)
    return order[np.argsort(-counts[order], kind="stable")]


def _packed(
    index: Index,
    user_ids: Sequence[str],
    users: np.ndarray,
    movie_ids: Sequence[str],
    movies: np.ndarray,
) -> dict[str, np.ndarray]:
    return (
        index.to_arrays()
        | pack_ids([user_ids[number] for number in users.tolist()], "user")
        | pack_ids([movie_ids[number] for number in movies.tolist()], "movie")
    )
