"""The trees' answers to one caller."""

import numpy as np

from recommender.services.engine.boosted.evidence import Evidence
from recommender.services.engine.boosted.method import BoostedTrees
from recommender.services.engine.data import REGION, CallerRow
from recommender.services.engine.grouping import least
from recommender.services.engine.nearby import Nearby
from recommender.services.engine.scorers import FROM_MODEL, FROM_REGION
from recsite.ml.bundles import Array

# The boosted shortlist narrows twice. Each keeps a base, and so many for each place asked.
_SHORTLISTS = (240, 10), (70, 5)
_PULL_OF_LIKELIEST = 0.5
_BASES = np.array([FROM_MODEL, FROM_REGION], object)


class BoostedScorer:
    def __init__(
        self, evidence: Evidence, trees: BoostedTrees, nearby: Nearby, sign: int, caller: CallerRow
    ) -> None:
        self.nearby, self.sign = nearby, sign
        self.evidence, self.trees, self.view = evidence, trees, evidence.viewpoint(caller)

    def estimates(self, services: Array) -> Array:
        return self.trees.estimates(self.evidence.features(self.nearby, self.view, services))

    def best(self, services: Array, count: int) -> tuple[Array, Array]:
        long, short = (base + each * count for base, each in _SHORTLISTS)
        if len(services) <= count:
            return services, self.estimates(services)
        if len(services) > short:
            services = self._shortlist(services, long, short)
        features = self.evidence.features(self.nearby, self.view, services)
        rows = least(self.sign * self.trees.logs(features), count)
        return services[rows], self.trees.estimates(features[rows])

    def bases(self, services: Array) -> Array:
        return _BASES[self.nearby.seen_from(self.view.groups, services, REGION).astype(int)]

    def _shortlist(self, services: Array, long: int, short: int) -> Array:
        costs = self.sign * self.evidence.rough(self.view).take(services)
        rows = least(costs, long)
        services, costs = services[rows], costs[rows]
        if len(self.view.services):
            # The trees promote a service that resembles one which did well for this caller.
            likeliest = self.sign * self.evidence.likeliest(self.view, services)
            costs += _PULL_OF_LIKELIEST * np.minimum(likeliest - costs, 0)
        return services[least(costs, short)]
