"""Likes as sparse matrices, for the movie benchmarks."""

import numpy as np
from scipy.sparse import csr_array

from benchmarks.harness import generated_likes
from recommender import Recommender


def generated(users):
    with np.load(generated_likes(users, ".npz")) as likes:
        rows, columns = likes["user"], likes["movie"]
    indptr = rows.searchsorted(np.arange(users + 1, dtype=np.int32)).astype(np.int32)
    return csr_array((np.ones(len(columns), np.bool_), columns, indptr))


def recommender_of(likes):
    """With ids like `u7` and `m7`."""
    users, movies = (
        [f"{kind}{n}" for n in range(size)] for kind, size in zip("um", likes.shape, strict=True)
    )
    return Recommender.from_rows(users, movies, likes.indptr, likes.indices)
