"""Likes as sparse matrices, for the movie benchmarks."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from benchmarks.harness import datasets, generated_likes
from recommender import Recommender
from recommender.movies.operations.evaluation import random_split


def generated(users):
    with np.load(generated_likes(users, ".npz")) as likes:
        rows, columns = likes["user"], likes["movie"]
    indptr = rows.searchsorted(np.arange(users + 1, dtype=np.int32)).astype(np.int32)
    return csr_array((np.ones(len(columns), np.bool_), columns, indptr))


def movielens():
    """ml-latest-small's likes: the fixed training and test sets."""
    parts = [pd.read_csv(datasets() / f"movies/small_{part}.csv") for part in ("train", "test")]
    likes = pd.concat(parts)
    in_training = np.arange(len(likes)) < len(parts[0])
    return _matrix(likes, in_training), _matrix(likes, ~in_training)


def movietweetings():
    """Ratings of 8 and more, split 80/20 at random."""
    path = datasets() / "movies/movietweetings-100k/ratings.dat"
    names = ["user", "movie", "rating", "time"]
    likes = pd.read_csv(path, sep="::", names=names, engine="python").query("rating >= 8")
    return random_split(_matrix(likes, np.ones(len(likes), np.bool_)))


def recommender_of(likes):
    """With ids like `u7` and `m7`."""
    users, movies = (
        [f"{kind}{n}" for n in range(size)] for kind, size in zip("um", likes.shape, strict=True)
    )
    return Recommender.from_rows(users, movies, likes.indptr, likes.indices)


def _matrix(likes, chosen):
    rows, columns = (pd.factorize(likes[name], sort=True)[0] for name in ("user", "movie"))
    entries = (
        np.ones(chosen.sum(), np.bool_),
        (rows[chosen].astype(np.int32), columns[chosen].astype(np.int32)),
    )
    return csr_array(entries, (rows.max() + 1, columns.max() + 1))
