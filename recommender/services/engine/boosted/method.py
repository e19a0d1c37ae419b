"""The default method as it serves: trees that correct a factor model and bound its error."""

from dataclasses import dataclass

import numpy as np

from recommender.services.engine.boosted.evidence import Evidence
from recommender.services.engine.boosted.trees import TreeEnsemble
from recommender.services.engine.data import CallerRow
from recsite.ml.bundles import Array, ArrayBundle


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

    def estimates(self, features: Array, logs: Array) -> Array:
        """(rows, 3): prediction, low and high."""
        logs = logs.clip(*self.log_range)
        low = np.minimum(logs, features[:, 0] + self.low.predict(features))
        high = np.maximum(logs, features[:, 0] + self.high.predict(features))
        return np.exp(np.array([logs, low, high]).T)


@dataclass(frozen=True)
class Boosted(ArrayBundle):
    """Trees are None where they did no better than the simple methods on held-out cells."""

    evidence: Evidence
    warm: BoostedTrees | None
    cold: BoostedTrees | None
    least_for_warm: int  # measured services

    def trees(self, caller: CallerRow) -> BoostedTrees | None:
        return self.warm if len(caller.services) >= self.least_for_warm else self.cold
