"""The default method as it serves: trees that correct a factor model and bound its error."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from recommender.services.engine.boosted.evidence import Evidence
from recommender.services.engine.boosted.trees import TreeEnsemble, sum_leaves
from recommender.services.engine.data import CallerRow
from recsite.ml.bundles import Array, ArrayBundle
from recsite.ml.kernels import brief


@brief
def _estimates(median: Any, low: Any, high: Any, log_range: Array, features: Array) -> Array:
    middles = sum_leaves(*median, features)
    lows, highs = sum_leaves(*low, features), sum_leaves(*high, features)
    estimates = np.empty((len(features), 3))
    for row in range(len(features)):
        base = features[row, 0]
        middle = min(max(base + middles[row], log_range[0]), log_range[1])
        estimates[row, 0] = np.exp(middle)
        estimates[row, 1] = np.exp(min(middle, base + lows[row]))
        estimates[row, 2] = np.exp(max(middle, base + highs[row]))
    return estimates


@dataclass(frozen=True)
class BoostedTrees(ArrayBundle):
    """Corrections to column 0 of the features: for the median call, and for each tail."""

    median: TreeEnsemble
    low: TreeEnsemble
    high: TreeEnsemble
    log_range: Array  # of all that was measured, which no prediction leaves
    errors: Array  # on held-out cells: the mean of these trees and of the median

    def logs(self, features: Array) -> Array:
        return features[:, 0] + self.median.predict(features)

    def estimates(self, features: Array) -> Array:
        """(rows, 3): prediction, low and high."""
        ensembles = self.median.arrays, self.low.arrays, self.high.arrays
        return _estimates(*ensembles, self.log_range, features)


@dataclass(frozen=True)
class Boosted(ArrayBundle):
    """Trees are None where they did no better than the simple methods on held-out cells."""

    evidence: Evidence
    warm: BoostedTrees | None
    cold: BoostedTrees | None
    least_for_warm: int  # measured services

    def trees(self, caller: CallerRow) -> BoostedTrees | None:
        return self.warm if len(caller.services) >= self.least_for_warm else self.cold
