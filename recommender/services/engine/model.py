"""Everything learned about one metric."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from recommender.services.engine.boosted import training
from recommender.services.engine.boosted.method import Boosted
from recommender.services.engine.boosted.scorer import BoostedScorer
from recommender.services.engine.data import EVERYBODY, UNKNOWN, CallerRow, MetricData
from recommender.services.engine.regionknn.method import RegionKNN
from recommender.services.engine.regionknn.scorer import RegionScorer
from recommender.services.engine.scorers import Scorer
from recommender.services.engine.simple import SimpleMethods
from recommender.services.engine.validation import bounded, margins
from recsite.ml.bundles import Array, ArrayBundle


@dataclass(frozen=True)
class MetricModel(ArrayBundle):
    sign: int  # a value times this is a cost
    typical: Array  # the estimate for a service of which nothing is known
    simple: SimpleMethods
    regionknn: RegionKNN
    boosted: Boosted | None

    @classmethod
    def fit(
        cls, data: MetricData, fixed: Mapping[str, Any], step: Callable[[], None] = lambda: None
    ) -> Self:
        """`fixed` overrides RegionKNN's settings. `step` is called about `training.STEPS` times."""
        regionknn = RegionKNN.fit(data, fixed)
        data = regionknn.regions.place_all(data)
        simple = SimpleMethods.fit(data)
        step()
        boosted = training.fit_boosted(data, regionknn.regions, simple, step)
        return cls._assemble(data, simple, regionknn, boosted)

    def refit(self, data: MetricData) -> Self:
        """Take in new cells at a tenth of the cost, by keeping the trees and the settings."""
        regionknn = RegionKNN.build(data, self.regionknn.settings)
        data = regionknn.regions.place_all(data)
        boosted = self.boosted and replace(self.boosted, evidence=training.gather_evidence(data))
        regionknn = replace(regionknn, margins=self.regionknn.margins)
        return self._assemble(data, self.simple.refit(data), regionknn, boosted)

    @classmethod
    def _assemble(
        cls, data: MetricData, simple: SimpleMethods, regionknn: RegionKNN, boosted: Boosted | None
    ) -> Self:
        middle = np.median(data.cells.values, keepdims=True)
        typical = bounded(middle, margins(np.log(data.cells.latest / middle)))[0]
        return cls(data.sign, typical, simple, regionknn, boosted)

    @property
    def errors(self) -> Array:
        """The mean errors of the default method and of the median, on cells that were held out."""
        trees = self.boosted and self.boosted.warm
        return trees.errors if trees else self.simple.errors

    def scorer(self, caller: CallerRow, method: str) -> Scorer:
        """For a caller whose groups `regionknn.regions` has placed."""
        nearby, boosted = self.simple.nearby, self.boosted
        if method == "regionknn":
            return RegionScorer(self.regionknn, nearby, caller)
        if boosted and (trees := boosted.trees(caller)):
            # Trees cannot extrapolate to a country that nobody has measured from.
            is_familiar = len(caller.services) or boosted.evidence.stand_ins.exist_for(
                caller.groups
            )
            if is_familiar or not self.simple.geography.applies_to(caller):
                return BoostedScorer(boosted.evidence, trees, nearby, self.sign, caller)
        return self.simple.scorer(caller)

    def warm_up(self) -> None:
        """Load the kernels of each method that this model has."""
        services = np.flatnonzero(~np.isnan(self.regionknn.medians))
        nowhere, no_cells = np.full(EVERYBODY + 1, UNKNOWN, np.int32), np.empty(0, np.int32)
        caller = CallerRow(nowhere, np.zeros(3, np.float32), no_cells, np.empty(0))
        nearby, boosted = self.simple.nearby, self.boosted
        scorers = [self.simple.scorer(caller), RegionScorer(self.regionknn, nearby, caller)]
        if boosted and (trees := boosted.warm or boosted.cold):
            scorers.append(BoostedScorer(boosted.evidence, trees, nearby, self.sign, caller))
        self.simple.geography.standpoint(caller)
        for scorer in scorers:
            scorer.estimates(services[:1])
            scorer.bases(scorer.best(services, 1)[0])

    def scorer_of_the_present(self, caller: CallerRow) -> Scorer:
        """One that a caller's own old cells do not sway, as they do the trees and local medians."""
        return self.simple.scorer(caller, may_be_local=False)
