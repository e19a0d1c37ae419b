"""Ranks movies for a history, under given weights and a given blend."""

import numpy as np

from recommender.movies.engine.history import History
from recommender.movies.engine.item_model.blend import (
    LONGEST_HISTORY,
    LONGEST_ORDER,
    ORDER,
    Blend,
    decay_curves,
    user_size,
)
from recommender.movies.engine.item_model.features import ItemFeatures
from recommender.movies.engine.item_model.priors import Priors
from recommender.movies.engine.item_model.scoring import Query, State, Workspace, rank_movies
from recommender.movies.engine.item_model.weights import ItemWeights
from recommender.movies.engine.user_knn.likes import MAX_LIMIT
from recommender.movies.engine.user_knn.overlay import NO_MOVIES
from recsite.ml.arrays import frozen
from recsite.ml.kernels import bind

NO_WEIGHTS = ItemWeights()


class Ranker:
    """One thread at a time. Each result is left in `work`."""

    def __init__(
        self, together: ItemWeights, order: ItemWeights, blend: Blend, features: ItemFeatures
    ) -> None:
        self.features, self._aversion = features, blend.aversion
        self._recency, self._by_kind = blend.by_curve(), blend.by_kind().T
        self._sharpness, self._least_size = blend.sharpness.tolist(), blend.least_size
        self.work = Workspace.with_room(features, LONGEST_HISTORY, MAX_LIMIT)
        together, order = (ItemWeights(*map(frozen, table)) for table in (together, order))
        # The kernel is compiled once, for these types, and checks no argument after that.
        self.rank = bind(
            rank_movies,
            State(together, order, features, self.work),
            self.query(History()),
            Priors.plain(np.zeros(1)),
            *(NO_MOVIES, NO_MOVIES, frozen(np.zeros(0, np.bool_)), 0, False),
        )

    def query(
        self,
        history: History,
        extra: ItemWeights = NO_WEIGHTS,
        extra_rows: np.ndarray | None = None,
    ) -> Query:
        """`extra_rows` gives each movie's row of `extra`."""
        size, (smallest, largest) = max(user_size(history), self._least_size), self._sharpness
        if len(history.movies) > LONGEST_HISTORY:
            history = history.at(slice(-LONGEST_HISTORY, None))
        movies, kinds, times = history
        factors = self._recency.dot(decay_curves(times).T) * self._by_kind.take(kinds, 1)
        factors[ORDER, :-LONGEST_ORDER] = 0
        return Query(
            movies,
            kinds,
            factors.astype(np.float32, "C"),
            extra,
            movies if extra_rows is None else extra_rows.take(movies),
            True,
            size,
            smallest + size * (largest - smallest),
            self._aversion,
        )
