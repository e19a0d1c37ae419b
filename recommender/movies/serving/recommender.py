"""The movie recommender as Python sees it. It owns ids and ties, and knows nothing of Django."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from threading import RLock
from typing import Any, Self

import numpy as np

from recommender.movies.engine.hidden import HiddenMovies
from recommender.movies.engine.item_model.links import PARTS, Model
from recommender.movies.engine.item_model.pipeline import Advice, Adviser
from recommender.movies.engine.rows import Rows, count_movies
from recommender.movies.engine.user_knn.index import Index, Layout
from recommender.movies.engine.user_knn.likes import MAX_LIMIT, LiveLikes
from recommender.movies.engine.user_knn.overlay import NO_MOVIES
from recommender.movies.engine.user_knn.ranking import METRICS, OVERLAP
from recommender.movies.serving.contents import Contents
from recommender.movies.serving.ids import IdTable, Names, as_id, as_ids, number_column
from recommender.movies.serving.movie_table import (
    MovieDetails,
    MovieTable,
    checked_details,
    genre_names,
)
from recommender.movies.serving.results import (
    Match,
    Recommendation,
    UnknownMovieError,
    UnknownUserError,
    new_match,
    new_recommendation,
)
from recsite.ml.arrays import frozen


class Recommender:
    """Finds similar users and recommends movies, and follows changes as they are made.

    Ids are text; a whole number stands for its digits. Threads may share one, and take turns.
    """

    FORMAT_VERSION = 3
    layout = Layout()

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._lock = RLock()
        self._open(arrays)

    def _open(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._arrays = arrays = {name: frozen(array) for name, array in arrays.items()}
        self._users, self._movies = IdTable(arrays, "user"), MovieTable(arrays)
        self._likes = LiveLikes(Index.from_arrays(arrays), self.layout)
        self._names = Names(self._users.__getitem__)
        self._hidden = HiddenMovies(arrays)
        model = Model.from_arrays(arrays)
        self._adviser = model and Adviser(model, self._likes, self._movies.traits)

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
    def from_matrix(cls, user_movies: Any, user_ids: Any = None, movie_ids: Any = None) -> Self:
        """Each positive entry of a SciPy or NumPy matrix is a like. Ids default to positions."""
        from scipy.sparse import csr_array

        liked = csr_array(user_movies, copy=True)
        liked.sum_duplicates()
        liked = liked > 0
        users = as_ids(range(liked.shape[0]) if user_ids is None else user_ids)
        movies = as_ids(range(liked.shape[1]) if movie_ids is None else movie_ids)
        if (len(users), len(movies)) != liked.shape:
            raise ValueError(
                f"The matrix's shape is {liked.shape}, "
                f"but there are {len(users):,} user ids and {len(movies):,} movie ids."
            )
        return cls.from_rows(users, movies, liked.indptr, liked.indices)

    @classmethod
    def from_rows(
        cls,
        user_ids: Sequence[str],
        movie_ids: Sequence[str],
        indptr: Any,
        movie_columns: Any,
        *,
        hidden: tuple[Any, Any] | None = None,
        details: Iterable[tuple[str, int | None, Iterable[str]]] | None = None,
    ) -> Self:
        """User i likes the movies at the positions `movie_columns[indptr[i]:indptr[i + 1]]`.

        `hidden` is another such pair, for `set_hidden`; `details` has each movie's title, year and
        genres.
        """
        shape = len(user_ids), len(movie_ids)
        likes = Rows.checked(indptr, movie_columns, *shape)
        hidden_starts, hidden_columns = hidden or (np.zeros(len(user_ids) + 1), [])
        described = [checked_details(*movie) for movie in details or ()]
        contents = Contents(
            user_ids,
            range(len(user_ids)),
            movie_ids,
            range(len(movie_ids)),
            described or [MovieDetails()] * len(movie_ids),
            likes,
            count_movies(likes.movies, len(movie_ids)),
            Rows.checked(hidden_starts, hidden_columns, *shape),
            model=None,
        )
        return cls(contents.pack(cls.layout))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """Open what `to_arrays` gave. The arrays are neither copied nor written to."""
        return cls(arrays)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Flat numeric arrays, with every change folded in. The model is kept as it was learned."""
        with self._lock:
            users, movies, likes, hidden = self._users, self._movies, self._likes, self._hidden
            if not (likes.overlay.slots or users.changed or movies.changed or hidden.changed):
                return dict(self._arrays)
            return Contents(
                users.all(),
                users.numbers().tolist(),
                movies.all(),
                movies.numbers().tolist(),
                list(map(movies.details, range(movies.end))),
                likes.rows(users.end),
                likes.popularity[: movies.end],
                hidden.rows(users.end),
                self._adviser.model if self._adviser else None,
            ).pack(self.layout)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.to_arrays(),)

    def train(self) -> None:
        """Tune and learn the model from the likes as they are. The first recommendation does it."""
        from recommender.movies.engine.item_model.training import train

        with self._lock:
            arrays = self.to_arrays()
            self._open(arrays | train(Index.from_arrays(arrays)).to_arrays())

    @property
    def needs_training(self) -> bool:
        """Whether there is no model, or the likes have changed enough to be worth a new one."""
        with self._lock:
            return not self._adviser or self._adviser.model.outdated(self._likes.popularity)

    @property
    def settings(self) -> dict[str, float]:
        """What validation chose. Empty until there is a model."""
        if not self._adviser:
            return {}
        chosen = self._adviser.model.settings
        return chosen.penalty._asdict() | dict(zip(PARTS, chosen.blend.tolist(), strict=True))

    @property
    def validation(self) -> dict[str, float]:
        """The nDCG@20 on hidden likes of the model and of popularity. Empty with too few likes."""
        scores = self._adviser.model.settings.validation.tolist() if self._adviser else []
        return dict(zip(("model", "popular"), scores, strict=False))

    @property
    def has_removed_users(self) -> bool:
        """Whether any were, since this was opened. Only `train` takes them out of the model."""
        return len(self._users) < self._users.end

    def warm_up(self) -> None:
        """Compile or load the kernels, so that the first query does not wait for them."""
        with self._lock:
            self._likes.nearest(self._users.end, OVERLAP, 1)
            if self._adviser:
                self._movies.add_all([])
                self.recommend_for_likes([], 1)

    def set_likes(self, user: str, movies: Iterable[str]) -> None:
        """Replace all of a user's likes. The user and the movies may be new."""
        user, liked = as_id(user), as_ids(movies)
        with self._lock:
            self._likes.set_movies(self._users.add(user), self._add_movies(liked))

    def set_hidden(self, user: str, movies: Iterable[str]) -> None:
        """Replace the movies that a user has disliked or seen, and is never recommended."""
        user, hidden = as_id(user), as_ids(movies)
        with self._lock:
            self._hidden.set(self._users.add(user), self._add_movies(hidden))

    def set_opinion(self, user: str, movie: str, liked: bool) -> None:
        """Make one movie liked, or else hidden. The user's other opinions stay."""
        user, movie = as_id(user), as_id(movie)
        with self._lock:
            number, [which] = self._users.add(user), self._add_movies([movie]).tolist()
            self._likes.set_movies(number, _with(self._likes.movies_of(number), which, liked))
            self._hidden.set(number, _with(self._hidden.of(number), which, not liked))

    def describe_movie(
        self, movie: str, title: str = "", year: int | None = None, genres: Iterable[str] = ()
    ) -> None:
        """Set what answers show and filters test. The movie may be new."""
        details = checked_details(title, year, genres)
        with self._lock:
            self._movies.describe(int(self._add_movies([as_id(movie)])[0]), details)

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
                    self._likes.set_movies(user, frozen(liked[liked != number]))
                self._movies.remove(number)

    def __contains__(self, user: str) -> bool:
        return self._users.find(user) is not None

    def has_movie(self, movie: str) -> bool:
        return self._movies.find(movie) is not None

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
        kind = _checked_metric(metric)
        with self._lock:
            count = self._likes.nearest(self._number_of(user), kind, 1)
            if count == 1:
                users, _, scores = self._likes.found
                return new_match((self._names[users[0]], scores[kind][0]))
            return self._matches(count, kind)[0] if count else None

    def find_similar_users(
        self, user: str, limit: int = 10, metric: str = "overlap"
    ) -> list[Match]:
        """The most similar users by `overlap`, `cosine` or `jaccard`, best first.

        Ties go to the user with more likes, and then to the smaller id by code point.
        """
        kind, limit = _checked_metric(metric), _checked_limit(limit)
        with self._lock:
            count = self._likes.nearest(self._number_of(user), kind, limit)
            matches = self._matches(count, kind)
        return matches if count <= limit else matches[:limit]

    def _matches(self, count: int, kind: int) -> list[Match]:
        users, sizes, scores = self._likes.found
        names = map(self._names.__getitem__, users[:count])
        matches = list(map(new_match, zip(names, scores[kind])))  # noqa: B905
        if self._likes.overlay.slots:
            # The index numbers tied users in the order of their ids, but the overlay cannot.
            ties = groupby(zip(matches, scores[kind], sizes, strict=False), itemgetter(1, 2))
            return [row[0] for _, tied in ties for row in sorted(tied)]
        return matches

    def recommend_movies(self, user: str, limit: int = 10, **filters: Any) -> list[Recommendation]:
        """The best movies that the user has not liked, disliked or seen.

        The filters are `genres` (any of them), `year_from`, `year_to` and `exclude` (movie ids).
        """
        with self._lock:
            adviser, number = self._trained(), self._number_of(user)
            liked, hidden = self._likes.movies_of(number), self._hidden.of(number)
            return self._named(adviser.recommend(liked, *self._scope(hidden, limit, **filters)))

    def recommend_for_likes(
        self, movies: Iterable[str], limit: int = 10, **filters: Any
    ) -> list[Recommendation]:
        """The same for somebody who likes `movies`. Unknown ones are passed over."""
        with self._lock:
            adviser, liked = self._trained(), self._find_movies(movies)
            return self._named(adviser.recommend(liked, *self._scope(NO_MOVIES, limit, **filters)))

    def find_similar_movies(
        self, movie: str, limit: int = 10, **filters: Any
    ) -> list[Recommendation]:
        """More like this one, with the same filters."""
        with self._lock:
            adviser, number = self._trained(), self._movies.find(movie)
            if number is None:
                raise UnknownMovieError(movie)
            return self._named(adviser.similar(number, *self._scope(NO_MOVIES, limit, **filters)))

    def _trained(self) -> Adviser:
        """Training renumbers users and movies, so this comes before any look-up."""
        if not self._adviser:
            self.train()
        assert self._adviser
        return self._adviser

    def _scope(
        self,
        hidden: np.ndarray,
        limit: int,
        genres: Iterable[str] | None = None,
        year_from: int | None = None,
        year_to: int | None = None,
        exclude: Iterable[str] | None = None,
    ) -> tuple[np.ndarray, np.ndarray, int]:
        if exclude is not None:
            hidden = frozen(np.concatenate([hidden, self._find_movies(exclude)]))
        allowed = self._movies.allowed(genre_names(genres) if genres else (), year_from, year_to)
        return hidden, allowed, _checked_limit(limit)

    def _named(self, advice: Advice) -> list[Recommendation]:
        movies, scores, reasons, bases = advice
        ids, titles = self._movies.ids, self._movies.titles
        because = ids.take(reasons).tolist()
        for likes in because:
            while likes and likes[-1] is None:
                likes.pop()
        columns = ids.take(movies).tolist(), titles.take(movies).tolist(), scores.tolist()
        return list(map(new_recommendation, zip(*columns, because, bases, strict=True)))

    def _number_of(self, user: str) -> int:
        number = self._users.find(user)
        if number is None:
            raise UnknownUserError(user)
        return number

    def _find_movies(self, movies: Iterable[str]) -> np.ndarray:
        return _row(
            number for number in map(self._movies.find, as_ids(movies)) if number is not None
        )

    def _add_movies(self, movies: list[str]) -> np.ndarray:
        row = _row(self._movies.add_all(movies))
        self._likes.make_room(self._movies.end)
        return row


def _row(movies: Iterable[int]) -> np.ndarray:
    return frozen(np.array(sorted(set(movies)), np.int32))


def _with(row: np.ndarray, movie: int, included: bool) -> np.ndarray:
    return _row([*row.tolist(), movie]) if included else frozen(row[row != movie])


def _checked_metric(metric: str) -> int:
    if metric not in METRICS:
        raise ValueError(f"The metric must be one of {', '.join(METRICS)}, not {metric!r}.")
    return METRICS[metric]


def _checked_limit(limit: Any) -> int:
    whole = type(limit) is int or isinstance(limit, np.integer)
    if not whole or not 0 < limit <= MAX_LIMIT:
        raise ValueError(f"The limit must be a whole number from 1 to {MAX_LIMIT}, not {limit!r}.")
    return int(limit)
