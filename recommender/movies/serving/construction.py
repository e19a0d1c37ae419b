"""The ways to make a recommender from likes."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from recommender.movies.engine.rows import Rows, count_movies
from recommender.movies.serving.contents import Contents
from recommender.movies.serving.details import MovieDetails, checked_details
from recommender.movies.serving.ids import as_ids, number_column
from recommender.movies.serving.store import Store


class Constructors(Store):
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
        details: Iterable[Sequence[Any]] | None = None,
    ) -> Self:
        """User i likes the movies at the positions `movie_columns[indptr[i]:indptr[i + 1]]`.

        `hidden` is another such pair, for `set_hidden`; `details` has each movie's arguments to
        `describe_movie`, in order.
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
