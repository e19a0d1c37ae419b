"""The ways to make a recommender from likes."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
lazy from scipy.sparse import csr_array

from recommender.movies.engine.history import EXCLUDED, LIKE, Histories, History
from recommender.movies.engine.rows import Rows
from recommender.movies.serving.contents import Contents
from recommender.movies.serving.details import MovieDetails, checked_details
from recommender.movies.serving.ids import as_ids, number_column
from recommender.movies.serving.store import Store
from recommender.movies.serving.times import as_seconds


class Constructors(Store):
    @classmethod
    def from_likes(cls, users: Any, movies: Any, times: Any = None) -> Self:
        """`users[i]` liked `movies[i]` at `times[i]`. Each is a sequence, array or frame column.

        A time is a date, or a number of seconds since 1970. Of repeated likes, the latest counts.
        """
        user_ids, rows = number_column(users, "users")
        movie_ids, columns = number_column(movies, "movies")
        if len(rows) != len(columns):
            raise ValueError(f"There are {len(rows):,} users but {len(columns):,} movies.")
        shape = len(user_ids), len(movie_ids)
        matrix = csr_array((np.ones(len(rows), np.bool_), (rows, columns)), shape)
        if times is None:
            del rows, columns
            return cls.from_rows(user_ids, movie_ids, matrix.indptr, matrix.indices)

        seconds, has_repeats = as_seconds(times), matrix.nnz < len(rows)
        if len(seconds) != len(rows):
            raise ValueError(f"There are {len(rows):,} likes but {len(seconds):,} times.")
        events = History(columns, np.full(len(rows), LIKE, np.int8), seconds)
        del matrix, columns, seconds
        histories = Histories.grouped(rows, events, len(user_ids))
        del rows, events
        histories = histories.distinct(len(movie_ids)) if has_repeats else histories
        return cls.from_histories(user_ids, movie_ids, histories)

    @classmethod
    def from_matrix(cls, user_movies: Any, user_ids: Any = None, movie_ids: Any = None) -> Self:
        """Each positive entry of a SciPy or NumPy matrix is a like. Ids default to positions."""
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
        details: Iterable[Sequence[Any]] | None = None,
    ) -> Self:
        """User i likes the movies at the positions `movie_columns[indptr[i]:indptr[i + 1]]`.

        `hidden` is another such pair, for `set_hidden`; `details` has each movie's arguments to
        `describe_movie`, in order.
        """
        shape = len(user_ids), len(movie_ids)
        Rows.checked(indptr, movie_columns, *shape)
        histories = Histories.undated(indptr, movie_columns, LIKE)
        if hidden:
            Rows.checked(*hidden, *shape)
            histories = histories.with_others(Histories.undated(*hidden, EXCLUDED), shape[1])
        return cls.from_histories(user_ids, movie_ids, histories, details)

    @classmethod
    def from_histories(
        cls,
        user_ids: Sequence[str],
        movie_ids: Sequence[str],
        histories: Histories,
        details: Iterable[Sequence[Any]] | None = None,
    ) -> Self:
        """Each user's events may be in any order, and name no movie twice."""
        described = [checked_details(*movie) for movie in details or ()]
        described = described or [MovieDetails()] * len(movie_ids)
        return cls(Contents.of(user_ids, movie_ids, described, histories).pack(cls.layout))
