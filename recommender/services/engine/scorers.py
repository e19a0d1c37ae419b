"""How each method answers one caller: estimates, the best few, and what they rest on."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from recommender.services.engine.boosted import Forest
from recommender.services.engine.data import COUNTRY, REGION, Profile
from recommender.services.engine.features import Evidence
from recommender.services.engine.grouping import least
from recommender.services.engine.nearby import LEVELS, Medians, Nearby
from recommender.services.engine.regionknn import RegionKNN
from recommender.services.engine.stored import Array
from recommender.services.engine.validation import bounded

# The boosted shortlist for a top n: the rough estimate picks, and then the first trees do.
_ROUGH_PICKS, _SECOND_PICKS = (100, 6), (40, 4)  # a base, and so many for each place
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


@dataclass
class MedianScorer:
    medians: Medians
    nearby: Nearby
    sign: int
    caller: Profile

    def estimates(self, services: Array) -> Array:
        predictions = self.medians.predict(self.nearby, self.caller, services)
        return bounded(predictions, self.medians.margins)

    def best(self, services: Array, count: int) -> tuple[Array, Array]:
        estimates = self.estimates(services)
        rows = least(self.sign * estimates[:, 0], count)
        return services[rows], estimates[rows]

    def bases(self, services: Array) -> Array:
        seen = self.nearby.seen_from(self.caller, services, COUNTRY)
        return np.where(seen & self.medians.local, FROM_REGION, FROM_SERVICE)


class RegionScorer:
    def __init__(self, method: RegionKNN, nearby: Nearby, caller: Profile) -> None:
        self.method, self.sign = method, method.sign
        self.nearby, self.caller = nearby, caller
        self.neighbours = self.method.neighbours(caller)

    def estimates(self, services: Array) -> Array:
        return bounded(self.method.score(self.neighbours, services), self.method.margins)

    def best(self, services: Array, count: int) -> tuple[Array, Array]:
        services = self.method.shortlist(self.neighbours, services, count)
        predictions = self.method.score(self.neighbours, services)
        rows = least(self.sign * predictions, count)
        return services[rows], bounded(predictions[rows], self.method.margins)

    def bases(self, services: Array) -> Array:
        at_home = self.nearby.rows(self.caller.groups, services)[:, LEVELS == REGION].ravel() >= 0
        unanswered = np.isnan(self.method.from_regions(self.neighbours, services))
        return np.select([at_home, unanswered], [FROM_REGION, FROM_SERVICE], FROM_MODEL)


class BoostedScorer:
    def __init__(
        self, evidence: Evidence, forest: Forest, nearby: Nearby, sign: int, caller: Profile
    ) -> None:
        self.nearby, self.sign = nearby, sign
        self.evidence, self.forest, self.asker = evidence, forest, evidence.asker(caller)

    def estimates(self, services: Array) -> Array:
        features = self.evidence.features(self.nearby, self.asker, services)
        return self.forest.estimates(features, self.forest.logs(features))

    def best(self, services: Array, count: int) -> tuple[Array, Array]:
        rough_picks, second_picks = (
            base + each * count for base, each in (_ROUGH_PICKS, _SECOND_PICKS)
        )
        if len(services) > rough_picks:
            rough = self.evidence.rough(self.asker)[services]
            services = services[least(self.sign * rough, rough_picks)]
        features = self.evidence.features(self.nearby, self.asker, services)
        logs = features[:, 0] + self.forest.median.predict(features, slice(_FIRST_TREES))
        if len(services) == rough_picks:
            rows = least(self.sign * logs, second_picks)
            services, features, logs = services[rows], features[rows], logs[rows]
        logs += self.forest.median.predict(features, slice(_FIRST_TREES, None))
        rows = least(self.sign * logs, count)
        return services[rows], self.forest.estimates(features[rows], logs[rows])

    def bases(self, services: Array) -> Array:
        seen = self.nearby.seen_from(self.asker.profile, services, REGION)
        return np.where(seen, FROM_REGION, FROM_MODEL)
