"""RegionKNN's answers to one caller."""

import numpy as np

from recommender.services.engine.data import REGION, CallerRow
from recommender.services.engine.nearby import LEVELS, Nearby
from recommender.services.engine.regionknn.method import RegionKNN
from recommender.services.engine.scorers import FROM_MODEL, FROM_REGION, FROM_SERVICE
from recommender.services.engine.validation import bounded
from recsite.ml.bundles import Array


class RegionScorer:
    def __init__(self, method: RegionKNN, nearby: Nearby, caller: CallerRow) -> None:
        self.method, self.nearby, self.caller = method, nearby, caller
        self.neighbours = self.method.neighbours(caller)

    def estimates(self, services: Array) -> Array:
        return bounded(self.method.score(self.neighbours, services), self.method.margins)

    def best(self, services: Array, count: int) -> tuple[Array, Array]:
        services, predictions = self.method.best(self.neighbours, services, count)
        return services, bounded(predictions, self.method.margins)

    def bases(self, services: Array) -> Array:
        at_home = self.nearby.rows(self.caller.groups, services)[:, LEVELS == REGION].ravel() >= 0
        unanswered = np.isnan(self.method.from_regions(self.neighbours, services))
        return np.select([at_home, unanswered], [FROM_REGION, FROM_SERVICE], FROM_MODEL)
