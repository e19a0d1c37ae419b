"""Dense weights between movies, from their Gram matrix. Row i holds what liking movie i says.

There are several kinds, called parts. The model is a blend of them.
"""

from collections.abc import Iterator

import numpy as np
from scipy import linalg

from recommender.movies.engine.item_model.links import CORE_MOVIES, Penalty

TASTE_COUNTS = (8, 32, 64)


class Parts:
    """`gram` holds its lower triangle, and zeros above."""

    def __init__(self, gram: np.ndarray, penalty: Penalty) -> None:
        self._inputs, self._outputs = _tastes(gram)
        self._inverse = invert(gram, penalty)

    def rows(self, first: int, end: int) -> Iterator[np.ndarray]:
        """These rows of each part, in the order of `PARTS`."""
        for rows in self._with_diagonals(first, end):
            np.fill_diagonal(rows[:, first:end], 0)
            yield rows

    def _with_diagonals(self, first: int, end: int) -> Iterator[np.ndarray]:
        ease = ease_rows(self._inverse, first, end)
        yield ease
        # Squaring favours the few strong weights, which are the least likely to be chance.
        yield ease.clip(0) ** 2
        for count in TASTE_COUNTS:
            # Later tastes count for less and less.
            taper = 1 - np.arange(len(self._outputs[:count]), dtype=np.float32) / count
            yield self._inputs[first:end, :count] * taper @ self._outputs[:count]


def invert(gram: np.ndarray, penalty: Penalty) -> np.ndarray:
    """The lower triangle of the inverse of the penalised Gram matrix."""
    matrix = gram.copy()
    np.fill_diagonal(matrix, gram.diagonal() + penalty.of(gram.diagonal()))
    # The transpose is in the order that LAPACK works in, so that nothing more is copied.
    factor = linalg.cholesky(matrix.T, overwrite_a=True, check_finite=False)
    return linalg.lapack.spotri(factor, overwrite_c=True)[0].T


def ease_rows(inverse: np.ndarray, first: int, end: int) -> np.ndarray:
    """EASE (Steck, 2019): the ridge regression of each movie on all the others."""
    rows = _symmetric_rows(inverse, first, end) / -inverse.diagonal()
    np.fill_diagonal(rows[:, first:end], 0)
    return rows


def _symmetric_rows(lower: np.ndarray, first: int, end: int) -> np.ndarray:
    rows = lower[first:end] + lower[:, first:end].T
    np.fill_diagonal(rows[:, first:end], lower.diagonal()[first:end])
    return rows


def _tastes(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The main directions in which users differ, as two matrices whose product projects onto them.

    They are the leading eigenvectors of the scaled Gram matrix. EASE must learn each weight from
    the few users who like both movies, but a taste pools all users, which helps where they are few.
    """
    core = min(len(gram), CORE_MOVIES)
    scale = (gram.diagonal() + 1) ** 0.25
    scaled = _symmetric_rows(gram, 0, core) / scale / scale[:core, None]
    wanted = max(0, core - TASTE_COUNTS[-1]), core - 1
    strengths, vectors = linalg.eigh(scaled[:, :core], subset_by_index=wanted)
    real = strengths > 1e-4 * strengths[-1]
    # The movies outside the core are placed by how they are liked with those inside.
    vectors = (scaled.T @ vectors[:, real] / strengths[real])[:, ::-1]
    return vectors / scale[:, None], (vectors * scale[:, None]).T
