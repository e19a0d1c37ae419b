"""The trained model, as a snapshot holds it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from recommender.movies.engine.item_model.activity import Activity
from recommender.movies.engine.item_model.blend import Blend
from recommender.movies.engine.item_model.weights import ItemWeights
from recsite.ml import bundles

PREFIX = "model."
# A model is outdated once these shares of the events have come or gone, or are likes of movies
# that have outgrown their weights.
MOST_MOVED, MOST_UNLEARNED = 0.05, 0.002


class Validation(NamedTuple):
    """nDCG@10 on the likes that were held out."""

    by_time: bool  # whether those were the latest, and not a random choice
    model: float
    trending: float
    popular: float


class Model(NamedTuple):
    together: ItemWeights
    order: ItemWeights
    blend: Blend
    fans_activity: np.ndarray  # by movie: how many likes its fans have, as a log over the usual
    trained_likes: np.ndarray  # by movie, when the weights were learned
    trained_events: np.ndarray
    activity: Activity  # as it is now
    validation: Validation | None

    def to_arrays(self) -> dict[str, np.ndarray]:
        return bundles.pack(self, PREFIX)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Model | None:
        return bundles.unpack(cls, arrays, PREFIX) if f"{PREFIX}trained_likes" in arrays else None

    @staticmethod
    def without(arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The arrays that are not a model's."""
        return {name: array for name, array in arrays.items() if not name.startswith(PREFIX)}

    def outgrown(self) -> np.ndarray:
        """The movies that have gained so many likes that their learned weights say too little."""
        return np.flatnonzero(self.activity.likes > 2 * self.padded(self.trained_likes))

    def outdated(self) -> bool:
        now = self.activity
        moved = max(
            np.abs(now.likes - self.padded(self.trained_likes)).sum()
            - MOST_MOVED * self.trained_likes.sum(),
            np.abs(now.events - self.padded(self.trained_events)).sum()
            - MOST_MOVED * self.trained_events.sum(),
        )
        unlearned = now.likes[self.outgrown()].sum()
        return bool(moved > 0 or unlearned > MOST_UNLEARNED * self.trained_likes.sum())

    def renumbered(self, movies: np.ndarray) -> Model:
        """The model of `movies` alone, in that order. One with no events left has no weights."""
        in_use = self.activity.events > 0
        return self._replace(
            together=self.together.renumbered(movies, in_use),
            order=self.order.renumbered(movies, in_use),
            fans_activity=self.padded(self.fans_activity)[movies],
            trained_likes=self.padded(self.trained_likes)[movies],
            trained_events=self.padded(self.trained_events)[movies],
            activity=self.activity.renumbered(movies),
        )

    def padded(self, by_movie: np.ndarray) -> np.ndarray:
        """With zeros for the movies that came after training."""
        missing = len(self.activity.likes) - len(by_movie)
        return np.pad(by_movie, (0, missing)) if missing else by_movie
