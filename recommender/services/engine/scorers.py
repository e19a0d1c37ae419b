"""How each method answers one caller: estimates, the best few, and what they rest on."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from recommender.services.engine.boosted.features import Evidence
from recommender.services.engine.boosted.method import BoostedTrees
from recommender.services.engine.data import COUNTRY, REGION, CallerRow
from recommender.services.engine.grouping import least
from recommender.services.engine.nearby import LEVELS, Medians, Nearby
from recommender.services.engine.regionknn.method import RegionKNN
from recommender.services.engine.validation import bounded
from recsite.ml.bundles import Array

# The boosted shortlist narrows three times. Each keeps a base, and so many for each place asked.
_SHORTLISTS = (240, 10), (70, 5), (25, 3)
_PULL_OF_LIKELIEST = 0.5
_FIRST_TREES = 96

FROM_REGION, FROM_MODEL, FROM_SERVICE = "region", "model", "service"


class Scorer(Protocol):
    """A method's view of one caller. It is asked only about services that have a measurement."""

    def estimates(self, services: Array) -> Array:
        """(services, 3): prediction, low and high."""

    def best(self, services: Array, count: int) -> tuple[Array, Array]:
        """The `count` best of the services, in no order, and their estimates."""

    def bases(self, services: Array) -> Array:
        """What the estimate of each service rests on."""


def _best_of(services: Array, estimates: Array, sign: int, count: int) -> tuple[Array, Array]:
    rows = least(sign * estimates[:, 0], count)
    return services[rows], estimates[rows]


@dataclass
class MedianScorer:
    medians: Medians
    nearby: Nearby
    sign: int
    caller: CallerRow

    def estimates(self, services: Array) -> Array:
        predictions = self.medians.predict(self.nearby, self.caller, services)
        return bounded(predictions, self.medians.margins)

    def best(self, services: Array, count: int) -> tuple[Array, Array]:
        return _best_of(services, self.estimates(services), self.sign, count)

    def bases(self, services: Array) -> Array:
        seen = self.nearby.seen_from(self.caller.groups, services, COUNTRY)
        return np.where(seen & self.medians.local, FROM_REGION, FROM_SERVICE)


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


class BoostedScorer:
    def __init__(
        self, evidence: Evidence, trees: BoostedTrees, nearby: Nearby, sign: int, caller: CallerRow
    ) -> None:
        self.nearby, self.sign = nearby, sign
        self.evidence, self.trees, self.view = evidence, trees, evidence.viewpoint(caller)

    def estimates(self, services: Array) -> Array:
        features = self.evidence.features(self.nearby, self.view, services)
        return self.trees.estimates(features, self.trees.logs(features))

    def best(self, services: Array, count: int) -> tuple[Array, Array]:
        long, short, final = (base + each * count for base, each in _SHORTLISTS)
        if len(services) <= short:
            return _best_of(services, self.estimates(services), self.sign, count)
        services = self._shortlist(services, long, short)
        features = self.evidence.features(self.nearby, self.view, services)
        logs = features[:, 0] + self.trees.median.predict(features, slice(_FIRST_TREES))
        rows = least(self.sign * logs, final)
        services, features, logs = services[rows], features[rows], logs[rows]
        logs += self.trees.median.predict(features, slice(_FIRST_TREES, None))
        rows = least(self.sign * logs, count)
        return services[rows], self.trees.estimates(features[rows], logs[rows])

    def bases(self, services: Array) -> Array:
        seen = self.nearby.seen_from(self.view.groups, services, REGION)
        return np.where(seen, FROM_REGION, FROM_MODEL)

    def _shortlist(self, services: Array, long: int, short: int) -> Array:
        costs = self.sign * self.evidence.rough(self.view).take(services)
        rows = least(costs, long)
        services, costs = services[rows], costs[rows]
        if len(self.view.services):
            # The trees promote a service that resembles one which did well for this caller.
            likeliest = self.sign * self.evidence.likeliest(self.view, services)
            costs += _PULL_OF_LIKELIEST * np.minimum(likeliest - costs, 0)
        return services[least(costs, short)]
