"""Learns the links between movies. docs/methods/movie-recommendations.md explains the choices.

The most liked movies, the head, get a blend of EASE and other weights. The rest are too many for a
dense matrix, and are linked to the movies that their fans like more often than by chance.
"""

from typing import Any

import numpy as np
from scipy import sparse

from recommender.movies.engine.item_model.cooccurrence import Pairs, gram_matrix, tail_excess
from recommender.movies.engine.item_model.links import CORE_MOVIES, Links, Model, Penalty, Settings
from recommender.movies.engine.item_model.tilt import MOVIE_FEATURES
from recommender.movies.engine.item_model.tuning import choose_settings
from recommender.movies.engine.item_model.weights import Parts
from recommender.movies.engine.user_knn.index import Index

HEAD_MOVIES = 10_000
# With few likes each link is less sure, so a movie keeps more of them.
LINKS_BY_ROOT_LIKES, FEWEST_LINKS, MOST_LINKS = 500_000, 100, 800
TAIL_LINKS = 50
ROWS_PER_CHUNK = 128


def train(index: Index) -> Model:
    likes = index.popularity
    features = np.zeros((MOVIE_FEATURES, len(likes)), np.float32)
    if not len(index.rows):
        nothing = Links.from_matrix(sparse.csr_array((len(likes), len(likes))))
        return Model(nothing, likes, features, Settings.plain(Penalty()))
    # SciPy would widen the movies to match 64-bit starts.
    starts = index.row_starts.astype(sparse.get_index_dtype(maxval=len(index.rows)))
    shape = len(starts) - 1, len(likes)
    user_movies = sparse.csr_array((np.ones(len(index.rows), np.bool_), index.rows, starts), shape)
    settings = choose_settings(user_movies)

    pairs = Pairs.from_matrix(user_movies)
    features[:, :CORE_MOVIES] = pairs.movie_features(CORE_MOVIES)
    head = min(HEAD_MOVIES, max(1, int(np.count_nonzero(likes > 1))))
    width = int(np.clip(LINKS_BY_ROOT_LIKES / len(index.rows) ** 0.5, FEWEST_LINKS, MOST_LINKS))
    links = _head_links(gram_matrix(pairs, head), settings, width)
    links.resize(len(likes), len(likes))

    excess = _as_matrix(*tail_excess(pairs, head, TAIL_LINKS), len(likes))
    excess = sparse.vstack([sparse.csr_array((head, len(likes)), dtype=np.float32), excess])
    links += sparse.diags_array(settings.link_per_excess(likes)) @ excess.maximum(excess.T)
    return Model(Links.from_matrix(_strongest(links.tocsr(), width)), likes, features, settings)


def _head_links(gram: np.ndarray, settings: Settings, width: int) -> Any:
    head, parts, chunks = len(gram), Parts(gram, settings.penalty), []
    for first in range(0, head, ROWS_PER_CHUNK):
        rows = parts.rows(first, min(first + ROWS_PER_CHUNK, head))
        weights: Any = sum(share * part for share, part in zip(settings.blend, rows, strict=True))
        kept = np.abs(weights).argpartition(-min(width, head))[:, -width:]
        chunks.append(_as_matrix(kept, np.take_along_axis(weights, kept, 1), head))
    return sparse.vstack(chunks, "csr")


def _as_matrix(columns: np.ndarray, values: np.ndarray, column_count: int) -> Any:
    rows, places = values.nonzero()
    entries = values[rows, places], (rows, columns[rows, places])
    return sparse.csr_array(entries, (len(values), column_count))


def _strongest(matrix: Any, width: int) -> Any:
    """The matrix with no more than its `width` largest weights in each row."""
    for row in np.flatnonzero(np.diff(matrix.indptr) > width):
        weights = matrix.data[matrix.indptr[row] : matrix.indptr[row + 1]]
        weights[np.abs(weights).argpartition(-width)[:-width]] = 0
    matrix.eliminate_zeros()
    return matrix
