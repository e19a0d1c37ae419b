"""Item weights: for each movie, the movies that it speaks for or against, and how strongly."""

from typing import Any, NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array, diags_array

from recsite.ml.arrays import frozen


class ItemWeights(NamedTuple):
    """A read-only sparse matrix for kernels. A movie past its last row has no weights."""

    starts: np.ndarray = frozen(np.zeros(1, np.int64))  # (movies + 1,), into the others
    movies: np.ndarray = frozen(np.zeros(0, np.int32))
    weights: np.ndarray = frozen(np.zeros(0, np.float32))

    @classmethod
    def from_matrix(cls, matrix: Any) -> ItemWeights:
        """The movies ascend in each row."""
        matrix.sort_indices()
        return cls.of(matrix.indptr, matrix.indices, matrix.data)

    @classmethod
    def of(cls, starts: Any, movies: np.ndarray, weights: np.ndarray) -> ItemWeights:
        return cls(
            frozen(np.asarray(starts, np.int64)),
            frozen(np.asarray(movies, np.int32)),
            frozen(np.asarray(weights, np.float32)),
        )

    def row(self, movie: int) -> tuple[np.ndarray, np.ndarray]:
        span = slice(*self.starts[movie : movie + 2]) if movie + 1 < len(self.starts) else slice(0)
        return self.movies[span], self.weights[span]

    def renumbered(self, movies: np.ndarray, in_use: np.ndarray) -> ItemWeights:
        """The weights among `movies`, in that order. One whose flag is not set loses them."""
        matrix = csr_array(self[::-1], (len(self.starts) - 1,) * 2)
        matrix.resize(len(in_use), len(in_use))
        kept = diags_array(in_use[movies].astype(np.float32), shape=(len(movies),) * 2)
        return self.from_matrix((kept @ matrix[movies][:, movies] @ kept).tocsr())


def user_weights(sizes: np.ndarray) -> np.ndarray:
    """A pair of likes says less when it comes from someone who likes everything."""
    return np.maximum(sizes, 1).astype(np.float32) ** -0.5


# Between two movies, counts of likes this small are mostly chance.
CHANCE_LIKES = 10
LEAST_EXCESS = 0.05


def cosine_beyond_chance(
    shared: np.ndarray, likes: Any, other_likes: np.ndarray, fans_share: float
) -> np.ndarray:
    """How alike a movie is to others, from the fans that they share.

    Its fans gave `fans_share` of all likes, so chance alone gives them that share of any movie's.
    The result is never quite nothing, so that a handful of users, who are all chance, get weights.
    """
    excess = np.maximum(shared - fans_share * other_likes, LEAST_EXCESS * shared)
    return excess / np.sqrt((likes + CHANCE_LIKES) * (other_likes + float(CHANCE_LIKES)))


def strongest(weights: np.ndarray, count: int) -> np.ndarray | slice:
    """Where the `count` weights that are furthest from zero stand, in no order."""
    return np.abs(weights).argpartition(-count)[-count:] if len(weights) > count else slice(None)
