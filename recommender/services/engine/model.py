"""Everything learned about one metric, and the way that each method answers a caller from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np

from recommender.services.engine import training
from recommender.services.engine.boosted import Boosted, Forest
from recommender.services.engine.data import Data, Profile
from recommender.services.engine.features import Evidence
from recommender.services.engine.grouping import least
from recommender.services.engine.nearby import Medians, Nearby
from recommender.services.engine.regionknn import RegionKNN
from recommender.services.engine.stored import Array, Stored
from recommender.services.engine.validation import margins

# The boosted shortlist for a top n: the rough estimate picks, and then the first trees do.
_ROUGH_PICKS, _SECOND_PICKS = (100, 6), (40, 4)  # a base, and so many for each place
_FIRST_TREES = 96


class Scorer(Protocol):
    """A method's view of one caller. It is asked only about services that have a measurement."""

    learned: bool

    def estimates(self, services: Array) -> Array:
        """(services, 3): prediction, low and high."""

    def best(self, services: Array, count: int) -> tuple[Array, Array]:
        """The `count` best of the services, in no order, and their estimates."""


def _bounded(predictions: Array, log_margins: Array) -> Array:
    return predictions[:, None] * np.exp([0, *log_margins])


@dataclass
class _MedianScorer:
    model: "Model"
    caller: Profile
    learned: bool = False

    def estimates(self, services: Array) -> Array:
        medians = self.model.medians
        return _bounded(medians.predict(self.model.nearby, self.caller, services), medians.margins)

    def best(self, services: Array, count: int) -> tuple[Array, Array]:
        estimates = self.estimates(services)
        rows = least(self.model.sign * estimates[:, 0], count)
        return services[rows], estimates[rows]


class _RegionScorer:
    def __init__(self, model: "Model", caller: Profile) -> None:
        self.method, self.sign = model.regionknn, model.sign
        self.neighbours = self.method.neighbours(caller)
        self.learned = bool(self.neighbours[1].any())

    def estimates(self, services: Array) -> Array:
        return _bounded(self.method.score(self.neighbours, services), self.method.margins)

    def best(self, services: Array, count: int) -> tuple[Array, Array]:
        services = self.method.shortlist(self.neighbours, services, count)
        predictions = self.method.score(self.neighbours, services)
        rows = least(self.sign * predictions, count)
        return services[rows], _bounded(predictions[rows], self.method.margins)


class _BoostedScorer:
    learned = True

    def __init__(self, model: "Model", evidence: Evidence, forest: Forest, caller: Profile) -> None:
        self.nearby, self.sign = model.nearby, model.sign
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


@dataclass(frozen=True)
class Model(Stored):
    sign: int  # a value times this is a cost
    typical: Array  # the estimate for a service of which nothing is known
    nearby: Nearby
    medians: Medians
    regionknn: RegionKNN
    boosted: Boosted | None

    @classmethod
    def fit(
        cls, data: Data, fixed: Mapping[str, Any], step: Callable[[], None] = lambda: None
    ) -> Self:
        """`fixed` overrides RegionKNN's settings. `step` is called about `training.STEPS` times."""
        regionknn = RegionKNN.fit(data, fixed)
        data = regionknn.regions.place_all(data)
        medians = Medians.fit(data)
        step()
        boosted = training.fit_boosted(data, regionknn.regions, medians, step)
        return cls._assemble(data, medians, regionknn, boosted)

    def refit(self, data: Data) -> Self:
        """Take in new cells at a tenth of the cost, by keeping the trees and the settings."""
        regionknn = RegionKNN.build(data, self.regionknn.settings)
        data = regionknn.regions.place_all(data)
        boosted = self.boosted and replace(self.boosted, evidence=training.gather_evidence(data))
        regionknn = replace(regionknn, margins=self.regionknn.margins)
        return self._assemble(data, self.medians, regionknn, boosted)

    @classmethod
    def _assemble(
        cls, data: Data, medians: Medians, regionknn: RegionKNN, boosted: Boosted | None
    ) -> Self:
        middle = np.median(data.cells.values, keepdims=True)
        typical = _bounded(middle, margins(np.log(data.cells.latest / middle)))[0]
        return cls(data.sign, typical, Nearby.build(data), medians, regionknn, boosted)

    def scorer(self, caller: Profile, method: str) -> Scorer:
        """For a caller whose groups `regionknn.regions` has placed."""
        if method == "regionknn":
            return _RegionScorer(self, caller)
        if self.boosted and (forest := self.boosted.forest(caller)):
            return _BoostedScorer(self, self.boosted.evidence, forest, caller)
        return _MedianScorer(self, caller)
