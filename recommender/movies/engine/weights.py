"""Dense weights between movies, from their Gram matrix. Row i holds what liking movie i says."""

import numpy as np
from scipy import linalg

from recommender.movies.engine.links import CORE_MOVIES, Settings

MAX_TASTES = 64
# The rank of the movie whose likes damping leaves as they are.
TYPICAL_RANK = 100


def symmetric_rows(lower: np.ndarray, first: int, end: int) -> np.ndarray:
    """Rows of the symmetric matrix of which `lower` holds the lower triangle, and zeros above."""
    rows = lower[first:end] + lower[:, first:end].T
    np.fill_diagonal(rows[:, first:end], lower.diagonal()[first:end])
    return rows


def invert(gram: np.ndarray, settings: Settings) -> np.ndarray:
    """The lower triangle of the inverse of the penalised Gram matrix, which is overwritten."""
    np.fill_diagonal(gram, gram.diagonal() + settings.penalty(gram.diagonal()))
    # The transpose is in the order that LAPACK works in, so that nothing is copied.
    factor = linalg.cholesky(gram.T, overwrite_a=True, check_finite=False)
    return linalg.lapack.spotri(factor, overwrite_c=True)[0].T


def ease_rows(inverse: np.ndarray, first: int, end: int) -> np.ndarray:
    """EASE (Steck, 2019): the ridge regression of each movie on all the others."""
    rows = symmetric_rows(inverse, first, end) / -inverse.diagonal()
    np.fill_diagonal(rows[:, first:end], 0)
    return rows


def damping(likes: np.ndarray, settings: Settings) -> np.ndarray:
    """A factor for each movie's row, given the movies' falling counts of likes."""
    typical = likes[:TYPICAL_RANK][-1]
    return (((likes + 1) / (typical + 1)) ** -settings.damping).astype(np.float32)


class Tastes:
    """The main directions in which users differ: leading eigenvectors of the scaled Gram matrix.

    EASE must learn each weight from the few users who like both movies. Projecting onto broad
    tastes pools all users, which helps most where they are few.
    """

    def __init__(self, gram: np.ndarray) -> None:
        core = min(len(gram), CORE_MOVIES)
        scale = (gram.diagonal() + 1) ** 0.25
        scaled = symmetric_rows(gram, 0, core) / scale / scale[:core, None]
        wanted = max(0, core - MAX_TASTES), core - 1
        strengths, vectors = linalg.eigh(scaled[:, :core], subset_by_index=wanted)
        real = strengths > 1e-4 * strengths[-1]
        # The movies outside the core are placed by how they are liked with those inside.
        vectors = (scaled.T @ vectors[:, real] / strengths[real])[:, ::-1]
        self._inputs, self._outputs = vectors / scale[:, None], vectors * scale[:, None]

    def factors(self, taste_count: float) -> tuple[np.ndarray, np.ndarray]:
        """Two matrices whose product is the weights. Later tastes count for less and less."""
        taper = 1 - np.arange(self._inputs.shape[1], dtype=np.float32) / taste_count
        return self._inputs * taper.clip(0), self._outputs.T
