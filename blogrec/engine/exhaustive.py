"""Methods that compare every pair of posts: the published one, and the baselines."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from blogrec.engine.hybrid import Lists, best_of
from blogrec.engine.terms import TAG, WORD, Counts

CELLS_PER_CHUNK = 4_000_000

Scorer = Callable[[np.ndarray], np.ndarray]  # Some posts' rows to their scores against all.


def jaccard(counts: Counts) -> Scorer:
    """The sum of the Jaccard similarities of titles, texts and tags: from 0 to 3."""
    words = counts.terms & 3 == WORD
    titles = _jaccard_of(counts, words & (counts.in_title > 0))
    texts = _jaccard_of(counts, words & (counts.in_text > 0))
    tags = shared_tags(counts)
    return lambda rows: titles(rows) + texts(rows) + tags(rows)


def shared_tags(counts: Counts) -> Scorer:
    return _jaccard_of(counts, counts.terms & 3 == TAG)


def tfidf(counts: Counts) -> Scorer:
    """The cosine of words' sublinear TF-IDF weights."""
    matrix = _matrix(
        counts, counts.terms & 3 == WORD, counts.in_text + np.float32(1) * counts.in_title
    )
    rarity = 1 + np.log((1 + matrix.shape[0]) / (1 + np.bincount(matrix.indices)))
    matrix.data = (1 + np.log(matrix.data)) * rarity[matrix.indices]
    matrix.data /= np.repeat(np.sqrt(matrix.power(2).sum(axis=1)), np.diff(matrix.indptr))
    transposed = matrix.T.tocsr()
    return lambda rows: (matrix[rows] @ transposed).toarray()


def rank_all(scorer: Scorer, posts: int, rows: np.ndarray, limit: int) -> Lists:
    """The lists of `rows`. Ties go to the earlier post."""
    related, scores = np.full((len(rows), limit), -1), np.zeros((len(rows), limit))
    step = max(CELLS_PER_CHUNK // max(posts, 1), 1)
    for first in range(0, len(rows), step):
        block = rows[first : first + step]
        similarity = scorer(block)
        similarity[np.arange(len(block)), block] = 0
        cutoffs = np.partition(similarity, -min(limit, posts), axis=1)[:, -min(limit, posts)]
        for row, (values, cutoff) in enumerate(zip(similarity, cutoffs, strict=True), first):
            contenders = np.flatnonzero((values >= cutoff) & (values > 0))
            [best], [best_scores] = best_of(contenders[None], values[contenders][None], limit)
            related[row, : len(best)], scores[row, : len(best)] = best, best_scores
    return Lists(related, scores)


def _matrix(counts: Counts, chosen: np.ndarray, values: np.ndarray) -> sparse.csr_array:
    terms, columns = np.unique(counts.terms[chosen], return_inverse=True)
    starts = np.concatenate([[0], np.cumsum(chosen)])[counts.starts]
    shape = (len(starts) - 1, max(len(terms), 1))
    return sparse.csr_array((values[chosen].astype(np.float32), columns, starts), shape=shape)


def _jaccard_of(counts: Counts, chosen: np.ndarray) -> Scorer:
    sets = _matrix(counts, chosen, chosen)
    transposed, sizes = sets.T.tocsr(), np.diff(sets.indptr)

    def score(rows: np.ndarray) -> np.ndarray:
        shared = (sets[rows] @ transposed).toarray().astype(np.float64)
        return shared / np.maximum(sizes[rows, None] + sizes - shared, 1)

    return score
