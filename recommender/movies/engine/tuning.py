"""Chooses the model's settings by hiding some likes and seeing which settings find them again."""

from functools import cache, lru_cache
from typing import Any

import numpy as np

from recommender.movies.engine.colikes import Pairs, gram_matrix
from recommender.movies.engine.links import CORE_MOVIES, Settings
from recommender.movies.engine.quality import ndcg
from recommender.movies.engine.weights import Tastes, damping, ease_rows, invert

CHOICES = {
    "ridge": (3, 10, 30, 100, 300, 1000, 3000, 10_000),
    "taste_weight": (0, 0.25, 0.5, 1, 2, 4),
    "popularity_weight": (0, 0.25, 0.5, 0.9),
    "dropout": (0, 0.1, 0.5, 2, 6),
    "taste_count": (8, 16, 32, 64),
    "damping": (0, 0.15, 0.3),
}
FOLDS = 5
MAX_LIKES = 10_000_000
MAX_JUDGED_USERS = 4000
# Folds are added until this many likes are hidden. With under the least, any choice is noise.
ENOUGH_HIDDEN, LEAST_HIDDEN = 25_000, 300
# Deeper than most lists, because the score is steadier.
DEPTH = 20
# A step must gain this share, which keeps the search from chasing noise.
LEAST_GAIN = 0.001


class Fold:
    """One split of the likes. It holds the scores of the core movies, in parts that add up."""

    def __init__(self, known: Any, hidden: Any) -> None:
        core = min(known.shape[1], CORE_MOVIES)
        self._gram = gram_matrix(Pairs.from_matrix(known), core)
        self._tastes = Tastes(self._gram)
        users = np.flatnonzero((np.diff(known.indptr) > 0) & (np.diff(hidden.indptr) > 0))
        users = users[:: len(users) // MAX_JUDGED_USERS + 1]
        self._likes = known[users][:, :core].astype(np.float32)
        self._liked = self._likes.nonzero()
        self._hidden = hidden[users][:, :core].toarray()
        self._hidden_counts = np.diff(hidden.indptr)[users]
        self._popularity = np.bincount(known.indices[known.indices < core], minlength=core)
        self.user_count = len(users)
        self.size = int(self._hidden.sum())
        self._ease = lru_cache(3)(self._ease_weights)

    def _ease_weights(self, ridge: float, dropout: float) -> np.ndarray:
        inverse = invert(self._gram.copy(), Settings(ridge, dropout))
        return ease_rows(inverse, 0, len(inverse))

    def score(self, settings: Settings) -> float:
        """The sum of the judged users' nDCG."""
        weights = self._ease(settings.ridge, settings.dropout)
        weights = weights * damping(self._popularity, settings)[:, None]
        if settings.taste_weight:
            inputs, outputs = self._tastes.factors(settings.taste_count)
            weights += settings.taste_weight * inputs @ outputs
            np.fill_diagonal(weights, 0)
        scores = self._likes @ weights
        if settings.popularity_weight:
            strongest = (self._likes * weights.max(axis=1)).max(axis=1).toarray().reshape(-1, 1)
            shares = (self._popularity / self._popularity.max()).astype(np.float32)
            scores += (scores > 0) * (settings.popularity_weight * strongest * shares)
        return self._judge(scores)

    def score_popularity(self) -> float:
        return self._judge(np.tile(self._popularity.astype(np.float32), (self.user_count, 1)))

    def _judge(self, scores: np.ndarray) -> float:
        scores[self._liked] = -np.inf
        depth = min(DEPTH, scores.shape[1])
        best = scores.argpartition(-depth)[:, -depth:]
        best = np.take_along_axis(best, (-np.take_along_axis(scores, best, 1)).argsort(), 1)
        return float(ndcg(np.take_along_axis(self._hidden, best, 1), self._hidden_counts).sum())


def _folds(user_movies: Any) -> list[Fold]:
    sample = user_movies[:: user_movies.nnz // MAX_LIKES + 1]
    parts = np.random.default_rng(0).integers(FOLDS, size=sample.nnz, dtype=np.int8)
    folds: list[Fold] = []
    while len(folds) < FOLDS and sum(fold.size for fold in folds) < ENOUGH_HIDDEN:
        hidden = sample.copy()
        hidden.data = parts == len(folds)
        hidden.eliminate_zeros()
        folds.append(Fold(sample > hidden, hidden))
    return folds


def choose_settings(user_movies: Any) -> tuple[Settings, np.ndarray]:
    """Move one setting at a time to a neighbouring choice, for as long as that helps.

    Also returns the mean nDCG of the result and of popularity, if there were likes enough.
    """
    best = Settings()
    folds = _folds(user_movies) if user_movies.nnz >= LEAST_HIDDEN else []
    if sum(fold.size for fold in folds) < LEAST_HIDDEN:
        return best, np.zeros(0)

    @cache
    def score(settings: Settings) -> float:
        return sum(fold.score(settings) for fold in folds)

    before = None
    while best != before:
        before = best
        for name, choices in CHOICES.items():
            for direction in (1, -1):
                position = choices.index(getattr(best, name)) + direction
                while 0 <= position < len(choices):
                    candidate = best._replace(**{name: choices[position]})
                    if score(candidate) <= score(best) * (1 + LEAST_GAIN):
                        break
                    best, position = candidate, position + direction
    totals = score(best), sum(fold.score_popularity() for fold in folds)
    return best, np.array(totals) / sum(fold.user_count for fold in folds)
