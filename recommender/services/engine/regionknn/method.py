"""RegionKNN's online half, and the choice of its settings by validation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from typing import Any, Self

import numpy as np

from recommender.services.engine.data import REGION, UNKNOWN, CallerRow, MetricData, predict_cells
from recommender.services.engine.grouping import group, least, row_starts
from recommender.services.engine.regionknn import voting
from recommender.services.engine.regionknn.regions import Regions
from recommender.services.engine.validation import hold_out, margins
from recsite.ml.bundles import Array, ArrayBundle

CHOICES: dict[str, tuple[Any, ...]] = {
    "repaired": (True, False),
    "prefix": (24, 16, 8),
    "k": (5, 10, 20, 40),
    "mu": (1.0, 0.9, 0.6, 0.3, 0.1, 0.03),
    "lam": (0.8, 0.1, 0.01),
}
# Regions grow more alike as they fill, so a μ chosen on a small sample would merge too much.
_TUNING_CELLS = 3_000_000
_TUNING_CALLERS = 400
_LEAST_TO_TUNE = 60


@dataclass(frozen=True)
class Settings(ArrayBundle):
    k: int = 10  # neighbouring regions that a prediction draws on
    lam: float = 0.8  # λ: a region more sensitive than this is never merged
    mu: float = 0.3  # μ: regions merge while they are more similar than this
    prefix: int = 16  # bits of an IPv4 address that make a starting region; twice that for IPv6
    repaired: bool = True


@dataclass(frozen=True)
class RegionKNN(ArrayBundle):
    """Expects a caller whose groups `regions` has placed."""

    settings: Settings
    regions: Regions
    by_region: Array  # the cells of the centres, region after region
    region_starts: Array
    medians: Array  # by service: the answer where no similar region has it
    steps: Array
    step_values: Array
    sign: int
    margins: Array

    @classmethod
    def build(cls, data: MetricData, settings: Settings) -> Self:
        regions = Regions.build(data, settings.prefix, settings.lam, settings.mu)
        by_region = np.argsort(regions.centres.regions, kind="stable")
        starts = row_starts(regions.centres.regions[by_region], len(regions))
        services = group(data.cells.services, data.cells.values, data.cells.weights)
        medians = np.full(len(data.services), np.nan)
        medians[services.keys] = services.medians
        walk = *voting.steps_of(regions.centres, medians, data.sign), data.sign
        return cls(settings, regions, by_region, starts, medians, *walk, margins(np.empty(0)))

    @classmethod
    def fit(cls, data: MetricData, fixed: Mapping[str, Any]) -> RegionKNN:
        """Choose each setting that is not fixed, in turn, by the error on held-out cells."""
        best = Settings(**fixed)
        if len(data.cells) < _LEAST_TO_TUNE:
            return cls.build(data, best)
        random = np.random.default_rng(0)
        sample = data.sample(_TUNING_CELLS, random)
        asking = random.permutation(np.unique(sample.cells.callers))[:_TUNING_CALLERS]
        held = np.isin(sample.cells.callers, asking) & hold_out(len(sample.cells), random)
        held &= np.isin(sample.cells.services, sample.cells.services[~held])
        if not held.any():
            return cls.build(data, best)
        known, truth = sample.keeping(~held), sample.cells[held]

        # The trials of k use one of the models of the trials of prefixes. The rest can go.
        @lru_cache(len(CHOICES["prefix"]))
        def offline(prefix: int, lam: float, mu: float) -> RegionKNN:
            return cls.build(known, Settings(prefix=prefix, lam=lam, mu=mu))

        @cache
        def predictions(settings: Settings) -> Array:
            model = replace(offline(settings.prefix, settings.lam, settings.mu), settings=settings)
            return predict_cells(model, model.regions.place_all(known), truth)

        for name, choices in CHOICES.items():
            if name not in fixed:
                trials = [best, *(replace(best, **{name: choice}) for choice in choices)]
                best = min(trials, key=lambda it: np.abs(predictions(it) - truth.values).mean())
        errors = np.log(truth.latest / predictions(best))
        offline.cache_clear()
        return replace(cls.build(data, best), margins=margins(errors))

    def cells_of(self, region: int) -> Array:
        return self.by_region[self.region_starts[region] : self.region_starts[region + 1]]

    def neighbours(self, caller: CallerRow) -> tuple[int, Array]:
        """The caller's region, and their similarity to every region."""
        centres, code = self.regions.centres, int(caller.groups[REGION])
        home = UNKNOWN if code == UNKNOWN else code - self.regions.first_code
        if len(caller.services) > 1 or home == UNKNOWN:
            return home, centres.similarities(caller.services, caller.values)
        # A caller with too little to correlate is taken to be like their region.
        cells = self.cells_of(home)
        return home, centres.similarities(centres.services(cells), centres.values[cells])

    def predict(self, caller: CallerRow, services: Array) -> Array:
        return self.score(self.neighbours(caller), services)

    def score(self, neighbours: tuple[int, Array], services: Array) -> Array:
        predictions = self.from_regions(neighbours, services)
        return np.where(np.isnan(predictions), self.medians[services], predictions)

    def from_regions(self, neighbours: tuple[int, Array], services: Array) -> Array:
        """NaN where neither the caller's region nor a similar one has the service."""
        settings = np.empty(self.settings.k, np.int64), self.settings.repaired
        services, predictions = services.astype(np.int64), np.empty(len(services))
        voting.predict(*self._centres, *neighbours, *settings, services, predictions)
        return predictions

    def best(
        self, neighbours: tuple[int, Array], services: Array, count: int
    ) -> tuple[Array, Array]:
        """Exactly the best `count` of the services, and their predictions."""
        if self.settings.repaired and len(services) > max(len(self.medians) // 4, 20 * count):
            settings = self.settings.k, self.settings.repaired
            walk = self.steps, self.step_values, self.sign, np.asarray(services, np.int64), count
            arguments: tuple[Any, ...] = *self._centres, *neighbours, *settings, *walk
            return voting.walk(*arguments)
        predictions = self.score(neighbours, services)
        rows = least(self.sign * predictions, count)
        return services[rows], predictions[rows]

    @cached_property
    def _centres(self) -> tuple[Array, Array, Array, Array, Array]:
        centres = self.regions.centres
        return centres.starts, centres.regions, centres.values, centres.sensitive, centres.means
