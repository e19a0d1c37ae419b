"""Dense weights among the most liked movies, from the lower triangle of their Gram matrix."""

from collections.abc import Iterator

import numpy as np
from scipy import linalg

# The penalty on a weight's square is a constant, and more for each like of the movie it comes from.
RIDGE, DROPOUT = 100.0, 0.5
# Later components count for less and less, by this power.
COMPONENTS, TAPER = 64, 4
# The components are found among this many of the most liked movies.
CORE_MOVIES = 1024
ROWS_PER_CHUNK = 256


def dense_parts(gram: np.ndarray) -> Iterator[list[np.ndarray]]:
    """Some rows at a time: EASE, its square, and the SVD components. Uses up `gram`."""
    inputs, outputs = _components(gram)
    inverse = _invert(gram)
    for first in range(0, len(gram), ROWS_PER_CHUNK):
        end = min(first + ROWS_PER_CHUNK, len(gram))
        # EASE (Steck, 2019): the ridge regression of each movie on all the others.
        ease = _symmetric_rows(inverse, first, end) / -inverse.diagonal()
        # Squaring favours the few strong weights, which are the least likely to be chance.
        parts = [ease, ease.clip(0) ** 2, inputs[first:end] @ outputs]
        for rows in parts:
            np.fill_diagonal(rows[:, first:end], 0)
        yield parts


def _invert(gram: np.ndarray) -> np.ndarray:
    """The lower triangle of the inverse of the penalised matrix."""
    np.fill_diagonal(gram, gram.diagonal() * (1 + DROPOUT) + RIDGE)
    # The transpose is in the order that LAPACK works in, so that nothing is copied.
    factor = linalg.cholesky(gram.T, overwrite_a=True, check_finite=False)
    return linalg.lapack.spotri(factor, overwrite_c=True)[0].T


def _symmetric_rows(lower: np.ndarray, first: int, end: int) -> np.ndarray:
    rows = lower[first:end] + lower[:, first:end].T
    np.fill_diagonal(rows[:, first:end], lower.diagonal()[first:end])
    return rows


def _components(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The main directions in which users differ, as two matrices whose product projects onto them.

    EASE must learn each weight from the few users who like both movies. A component pools all
    users, which helps where they are few.
    """
    core = min(len(gram), CORE_MOVIES)
    scale = (gram.diagonal() + 1) ** 0.25
    scaled = _symmetric_rows(gram, 0, core) / scale / scale[:core, None]
    # With nearly as many components as movies, the projection would change nothing.
    count = min(COMPONENTS, core // 4 + 1)
    strengths, vectors = linalg.eigh(scaled[:, :core], subset_by_index=(core - count, core - 1))
    real = strengths > 1e-4 * strengths[-1]
    # The movies outside the core are placed by how they are liked with those inside.
    vectors = (scaled.T @ vectors[:, real] / strengths[real])[:, ::-1]
    taper = (1 - np.arange(vectors.shape[1], dtype=np.float32) / count) ** TAPER
    return vectors * taper / scale[:, None], (vectors * scale[:, None]).T
