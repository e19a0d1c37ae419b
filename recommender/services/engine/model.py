"""Everything learned about one metric."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from recommender.services.engine.boosted import training
from recommender.services.engine.boosted.method import Boosted
from recommender.services.engine.data import CallerRow, MetricData
from recommender.services.engine.nearby import Medians, Nearby
from recommender.services.engine.regionknn.method import RegionKNN
from recommender.services.engine.scorers import BoostedScorer, MedianScorer, RegionScorer, Scorer
from recommender.services.engine.validation import bounded, margins
from recsite.ml.bundles import Array, ArrayBundle


@dataclass(frozen=True)
class MetricModel(ArrayBundle):
    sign: int  # a value times this is a cost
    typical: Array  # the estimate for a service of which nothing is known
    nearby: Nearby
    medians: Medians
    regionknn: RegionKNN
    boosted: Boosted | None

    @classmethod
    def fit(
        cls, data: MetricData, fixed: Mapping[str, Any], step: Callable[[], None] = lambda: None
    ) -> Self:
        """`fixed` overrides RegionKNN's settings. `step` is called about `training.STEPS` times."""
        regionknn = RegionKNN.fit(data, fixed)
        data = regionknn.regions.place_all(data)
        medians = Medians.fit(data)
        step()
        boosted = training.fit_boosted(data, regionknn.regions, medians, step)
        return cls._assemble(data, medians, regionknn, boosted)

    def refit(self, data: MetricData) -> Self:
        """Take in new cells at a tenth of the cost, by keeping the trees and the settings."""
        regionknn = RegionKNN.build(data, self.regionknn.settings)
        data = regionknn.regions.place_all(data)
        boosted = self.boosted and replace(self.boosted, evidence=training.gather_evidence(data))
        regionknn = replace(regionknn, margins=self.regionknn.margins)
        return self._assemble(data, self.medians, regionknn, boosted)

    @classmethod
    def _assemble(
        cls, data: MetricData, medians: Medians, regionknn: RegionKNN, boosted: Boosted | None
    ) -> Self:
        middle = np.median(data.cells.values, keepdims=True)
        typical = bounded(middle, margins(np.log(data.cells.latest / middle)))[0]
        return cls(data.sign, typical, Nearby.build(data), medians, regionknn, boosted)

    @property
    def errors(self) -> Array:
        """The mean errors of the default method and of the median, on cells that were held out."""
        trees = self.boosted and self.boosted.warm
        return trees.errors if trees else self.medians.errors

    def scorer(self, caller: CallerRow, method: str) -> Scorer:
        """For a caller whose groups `regionknn.regions` has placed."""
        if method == "regionknn":
            return RegionScorer(self.regionknn, self.nearby, caller)
        if self.boosted and (trees := self.boosted.trees(caller)):
            return BoostedScorer(self.boosted.evidence, trees, self.nearby, self.sign, caller)
        return MedianScorer(self.medians, self.nearby, self.sign, caller)
