"""Chooses the model's settings by hiding some likes and seeing which settings find them again."""

from functools import cache
from typing import Any

import numpy as np

from recommender.movies.engine.item_model import blending, tilt
from recommender.movies.engine.item_model.blending import Shortlists
from recommender.movies.engine.item_model.cooccurrence import Pairs, gram_matrix
from recommender.movies.engine.item_model.links import CORE_MOVIES, Penalty, Settings
from recommender.movies.engine.item_model.weights import Parts, ease_rows, invert
from recsite.ml.quality import ideal_gain, ndcg

CHOICES = {"ridge": (3, 10, 30, 100, 300, 1000, 3000, 10_000), "dropout": (0, 0.1, 0.5, 2, 6)}
# Hiding only a tenth keeps the folds close to the data that the settings are for.
FOLDS = 10
MAX_LIKES = 10_000_000
MAX_JUDGED_USERS = 4000
# Folds are added until this many likes are hidden. With under the least, any choice is noise.
ENOUGH_HIDDEN, LEAST_HIDDEN = 30_000, 300
# Deeper than most lists, because the score is steadier.
DEPTH = 20
SHORTLIST = 40
# A step must gain this share, which keeps the search from chasing noise.
LEAST_GAIN = 0.002


class Fold:
    """One split of the likes, in which the core movies are ranked."""

    def __init__(self, known: Any, hidden: Any) -> None:
        core, pairs = min(known.shape[1], CORE_MOVIES), Pairs.from_matrix(known)
        self.gram, self._movies = gram_matrix(pairs, core), pairs.movie_features(core)
        sizes, hidden_counts = np.diff(known.indptr), np.diff(hidden.indptr)
        users = np.flatnonzero((sizes > 0) & (hidden_counts > 0))
        users = users[:: len(users) // MAX_JUDGED_USERS + 1]
        self._likes = known[users][:, :core].astype(np.float32)
        self._liked = self._likes.nonzero()
        self._hidden, self._hidden_counts = hidden[users][:, :core].toarray(), hidden_counts[users]
        features = tilt.user_features(sizes[users], self._likes @ self._movies[tilt.FAME])
        self._users = np.column_stack(np.broadcast_arrays(*features))
        self._popularity = np.diff(pairs.movie_starts)[:core].astype(np.float32)
        self.user_count, self.size = len(users), int(self._hidden.sum())

    def score(self, weights: np.ndarray, slopes: np.ndarray | None = None) -> float:
        """The sum of the judged users' nDCG."""
        scores = self._likes @ weights
        if slopes is not None:
            scores *= tilt.factor((self._users @ slopes).astype(np.float32) @ self._movies)
        return self._judge(scores)

    def score_popularity(self) -> float:
        return self._judge(np.tile(self._popularity, (self.user_count, 1)))

    def shortlists(self, parts: list[np.ndarray]) -> Shortlists:
        """The best movies by the first part, for the users who have a hit among them."""
        best = self._best(self._likes @ parts[0], SHORTLIST)
        hits = np.take_along_axis(self._hidden, best, 1)
        scores = np.stack([np.take_along_axis(self._likes @ part, best, 1) for part in parts], -1)
        # A short catalogue leaves a user's own likes on their list.
        scores[np.take_along_axis(self._likes.astype(np.bool_).toarray(), best, 1)] = 0
        gains = hits / ideal_gain(self._hidden_counts, DEPTH)[:, None]
        kept = hits.any(axis=1) & (scores[:, :10, 0].mean(axis=1) > 0)
        return Shortlists(scores[kept], self._movies.T[best[kept]], self._users[kept], gains[kept])

    def _judge(self, scores: np.ndarray) -> float:
        hits = np.take_along_axis(self._hidden, self._best(scores, DEPTH), 1)
        return float(ndcg(hits, self._hidden_counts).sum())

    def _best(self, scores: np.ndarray, count: int) -> np.ndarray:
        scores[self._liked] = -np.inf
        best = scores.argpartition(-min(count, scores.shape[1]))[:, -count:]
        return np.take_along_axis(best, (-np.take_along_axis(scores, best, 1)).argsort(), 1)


def choose_settings(user_movies: Any) -> Settings:
    folds = _folds(user_movies) if user_movies.nnz >= LEAST_HIDDEN else []
    if sum(fold.size for fold in folds) < LEAST_HIDDEN:
        return Settings.plain(Penalty())
    penalty, score = _choose_penalty(folds)
    settings = Settings.plain(penalty)

    parts = [list(Parts(fold.gram, penalty).rows(0, len(fold.gram))) for fold in folds]
    lists = Shortlists(*map(np.concatenate, zip(*map(Fold.shortlists, folds, parts), strict=True)))
    if np.count_nonzero(lists.gains) >= LEAST_HIDDEN:
        blend, slopes = (array.astype(np.float32) for array in blending.fit(lists))
        weights = (np.tensordot(blend, each, 1) for each in parts)
        blended = sum(fold.score(each, slopes) for fold, each in zip(folds, weights, strict=True))
        # The fit saw only shortlists, so it has to prove itself on whole rankings.
        if blended > score:
            settings, score = settings._replace(blend=blend, tilt=slopes), blended
    totals = score, sum(fold.score_popularity() for fold in folds)
    return settings._replace(validation=np.array(totals) / sum(fold.user_count for fold in folds))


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


def _choose_penalty(folds: list[Fold]) -> tuple[Penalty, float]:
    """Move one number at a time to a neighbouring choice, for as long as that helps EASE."""

    @cache
    def score(penalty: Penalty) -> float:
        return sum(
            fold.score(ease_rows(invert(fold.gram, penalty), 0, len(fold.gram))) for fold in folds
        )

    best, before = Penalty(), None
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
    return best, score(best)
