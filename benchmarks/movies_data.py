"""Likes and histories for the movie benchmarks."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from benchmarks.harness import datasets, generated_likes
from recommender import Recommender
from recommender.movies.constants import Kind
from recommender.movies.engine.history import LIKE, Histories, History
from recommender.movies.operations.evaluation import Split
from recommender.movies.operations.ratings import Scale
from recommender.movies.serving.details import MovieDetails


class DataSet(NamedTuple):
    split: Split
    details: list[MovieDetails]


def generated(users):
    with np.load(generated_likes(users, ".npz")) as likes:
        rows, columns = likes["user"], likes["movie"]
    indptr = rows.searchsorted(np.arange(users + 1, dtype=np.int32)).astype(np.int32)
    return csr_array((np.ones(len(columns), np.bool_), columns, indptr))


def fixed_split(name, items=None):
    """A pair of files under movies/, read as the importer would. `items` has the movies' tags."""
    folder = datasets() / "movies"
    known, held_out = (pd.read_csv(folder / f"{name}_{part}.csv") for part in ("train", "test"))
    tags = pd.read_csv(folder / items, index_col="movie").tags.dropna() if items else pd.Series()
    users = pd.Index(np.union1d(known.user, held_out.user))
    movies = pd.Index(np.unique([*known.movie, *held_out.movie, *tags.index]))

    def histories(rows):
        kinds = Kind.LIKE
        if "rating" in rows:
            kinds = Scale(10).kinds(rows.rating.to_numpy(float))
        elif "opinion" in rows:
            kinds = rows.opinion.map({kind.word: kind.value for kind in Kind})
        events = History.of(movies.get_indexer(rows.movie), kinds, rows.get("timestamp", 0))
        return Histories.grouped(users.get_indexer(rows.user), events, len(users))

    details = [MovieDetails(tags=tuple(tags.get(movie, "").split("|"))) for movie in movies]
    return DataSet(Split(histories(known), histories(held_out)), details)


def movielens():
    """ml-latest-small's likes: the fixed training and test sets."""
    split, details = fixed_split("small")
    return tuple(likes_matrix(histories, len(details)) for histories in split)


def likes_matrix(histories, movie_count):
    starts, movies = histories.movies_of(LIKE)
    entries = np.ones(len(movies), np.bool_), movies.copy(), starts.astype(np.int32)
    return csr_array(entries, (len(starts) - 1, movie_count)).sorted_indices()


def recommender_of(likes):
    """With ids like `u7` and `m7`."""
    users, movies = (
        [f"{kind}{n}" for n in range(size)] for kind, size in zip("um", likes.shape, strict=True)
    )
    return Recommender.from_rows(users, movies, likes.indptr, likes.indices)
