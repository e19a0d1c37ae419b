"""What answers where trees do no better: geography, or a median for a caller with no position."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recommender.services.engine.data import COUNTRY, CallerRow, MetricData
from recommender.services.engine.geography.method import Geography
from recommender.services.engine.geography.training import fit_geography
from recommender.services.engine.nearby import Medians, Nearby
from recommender.services.engine.scorers import (
    FROM_DISTANCE,
    FROM_REGION,
    FROM_SERVICE,
    Scorer,
    best_of,
)
from recommender.services.engine.validation import bounded
from recsite.ml.bundles import Array, ArrayBundle


@dataclass(frozen=True)
class SimpleMethods(ArrayBundle):
    sign: int
    nearby: Nearby
    medians: Medians
    geography: Geography
    errors: Array  # on held-out cells: the mean of these methods and of the overall median, if any

    @classmethod
    def fit(cls, data: MetricData) -> Self:
        medians, (geography, errors) = Medians.fit(data), fit_geography(data)
        errors = errors if len(errors) else medians.errors
        return cls(data.sign, Nearby.build(data), medians, geography, errors)

    def refit(self, data: MetricData) -> Self:
        """Take in other cells, keeping what validation chose."""
        geography = Geography.build(data, like=self.geography)
        return replace(self, nearby=Nearby.build(data), geography=geography)

    def scorer(self, caller: CallerRow, may_be_local: bool = True) -> Scorer:
        if self.geography.applies_to(caller):
            return GeographyScorer(self.geography, self.nearby, self.sign, caller)
        medians = self.medians if may_be_local else replace(self.medians, local=False)
        return MedianScorer(medians, self.nearby, self.sign, caller)


class GeographyScorer:
    def __init__(self, geography: Geography, nearby: Nearby, sign: int, caller: CallerRow) -> None:
        self.geography, self.nearby, self.sign, self.groups = geography, nearby, sign, caller.groups
        self.standpoint = geography.standpoint(caller)

    def estimates(self, services: Array) -> Array:
        return self.geography.estimates(self.standpoint, services)

    def best(self, services: Array, count: int) -> tuple[Array, Array]:
        return best_of(services, self.estimates(services), self.sign, count)

    def bases(self, services: Array) -> Array:
        afar = np.where(self.geography.is_mapped[services], FROM_DISTANCE, FROM_SERVICE)
        return np.where(self.nearby.seen_from(self.groups, services, COUNTRY), FROM_REGION, afar)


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
        return best_of(services, self.estimates(services), self.sign, count)

    def bases(self, services: Array) -> Array:
        seen = self.nearby.seen_from(self.caller.groups, services, COUNTRY)
        return np.where(seen & self.medians.local, FROM_REGION, FROM_SERVICE)
