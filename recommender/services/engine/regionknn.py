"""RegionKNN's online half, and the choice of its settings by validation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np
from numba import njit

from recommender.services.engine.data import REGION, UNKNOWN, Data, Profile, predict_cells
from recommender.services.engine.grouping import group, least, row_starts
from recommender.services.engine.regions import Regions
from recommender.services.engine.stored import Array, Stored
from recommender.services.engine.validation import hold_out, margins

CHOICES: dict[str, tuple[Any, ...]] = {
    "repaired": (True, False),
    "prefix": (24, 16, 8),
    "k": (5, 10, 20, 40),
    "mu": (0.9, 0.6, 0.3, 0.1, 0.03),
    "lam": (0.8, 0.1, 0.01),
}
_TUNING_CELLS = 120_000
_TUNING_CALLERS = 400
_LEAST_TO_TUNE = 60


@dataclass(frozen=True)
class Settings(Stored):
    k: int = 10  # neighbouring regions that a prediction draws on
    lam: float = 0.8  # λ: a region more sensitive than this is never merged
    mu: float = 0.3  # μ: regions merge while they are more similar than this
    prefix: int = 16  # bits of an IPv4 address that make a starting region; twice that for IPv6
    repaired: bool = True


@njit(cache=True, nogil=True)
def _predict(
    starts: Array,
    regions: Array,
    centres: Array,
    sensitive: Array,
    means: Array,
    weights: Array,
    home: int,
    k: int,
    repaired: bool,
    services: Array,
) -> Array:
    predictions = np.full(len(services), np.nan)
    chosen = np.empty(len(means) + 1, np.int64)
    for i, service in enumerate(services):
        # The k most similar regions that have the service, kept in order of rising value.
        own, count, weakest = -1, 0, 0
        for cell in range(starts[service], starts[service + 1]):
            weight = weights[regions[cell]]
            if regions[cell] == home:
                own = cell
            elif weight > 0 and (count < k or weight > weights[regions[chosen[weakest]]]):
                if count == k:
                    count -= 1
                    for j in range(weakest, count):
                        chosen[j] = chosen[j + 1]
                chosen[count] = cell
                count += 1
                if count == k:
                    weakest = 0
                    for j in range(k):
                        if weights[regions[chosen[j]]] < weights[regions[chosen[weakest]]]:
                            weakest = j
        total = 0.0
        for j in range(count):
            total += weights[regions[chosen[j]]]

        if own >= 0 and (sensitive[own] or count == 0 or repaired):
            predictions[i] = centres[own]
        elif count and repaired:
            below = 0.0
            for j in range(count):
                below += weights[regions[chosen[j]]]
                if below >= total / 2:
                    predictions[i] = centres[chosen[j]]
                    break
        elif count:
            weighted = 0.0
            for j in range(count):
                region = regions[chosen[j]]
                base = means[region] if own >= 0 else 0.0
                weighted += weights[region] * (centres[chosen[j]] - base)
            # A deviation can outweigh the centre, and no call takes less than no time.
            value = weighted / total + (centres[own] if own >= 0 else 0.0)
            predictions[i] = value if value > 0 else centres[starts[service]]
    return predictions


@njit(cache=True, nogil=True)
def _contenders(
    starts: Array,
    regions: Array,
    centres: Array,
    weights: Array,
    home: int,
    best_costs: Array,
    sign: int,
    bar: float,
    services: Array,
) -> Array:
    """The services whose repaired prediction might cost no more than the bar.

    A weighted median is over the bar if one region that is over it outweighs all that are not.
    """
    kept, count = np.empty_like(services), 0
    for service in services:
        if best_costs[service] <= bar:
            within = heaviest_over = 0.0
            for cell in range(starts[service], starts[service + 1]):
                weight = np.inf if regions[cell] == home else max(weights[regions[cell]], 0.0)
                over = sign * centres[cell] > bar
                within += 0.0 if over else weight
                heaviest_over = max(heaviest_over, weight if over else 0.0)
            kept[count] = service
            count += within >= heaviest_over
    return kept[:count]


@dataclass(frozen=True)
class RegionKNN(Stored):
    """Expects a caller whose groups `regions` has placed."""

    settings: Settings
    regions: Regions
    by_region: Array  # the cells of the centres, region after region
    region_starts: Array
    medians: Array  # by service: the answer where no similar region has it
    best_costs: Array  # by service: the best value that anybody measured, times `sign`
    sign: int
    margins: Array

    @classmethod
    def build(cls, data: Data, settings: Settings) -> Self:
        regions = Regions.build(data, settings.prefix, settings.lam, settings.mu)
        by_region = np.argsort(regions.centres.regions, kind="stable")
        starts = row_starts(regions.centres.regions[by_region], len(regions))
        services = group(data.cells.services, data.cells.values, data.cells.weights)
        medians, best_costs = np.full((2, len(data.services)), np.nan)
        medians[services.keys] = services.medians
        best_costs[services.keys] = services.lowest if data.sign > 0 else -services.highest
        no_evidence = margins(np.empty(0))
        return cls(
            settings, regions, by_region, starts, medians, best_costs, data.sign, no_evidence
        )

    @classmethod
    def fit(cls, data: Data, fixed: Mapping[str, Any]) -> "RegionKNN":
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

        @cache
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
        return replace(cls.build(data, best), margins=margins(errors))

    def cells_of(self, region: int) -> Array:
        return self.by_region[self.region_starts[region] : self.region_starts[region + 1]]

    def neighbours(self, caller: Profile) -> tuple[int, Array]:
        """The caller's region, and their similarity to every region."""
        centres, code = self.regions.centres, int(caller.groups[REGION])
        home = UNKNOWN if code == UNKNOWN else code - self.regions.first_code
        if len(caller.services) > 1 or home == UNKNOWN:
            return home, centres.similarities(caller.services, caller.values)
        # A caller with too little to correlate is taken to be like their region.
        cells = self.cells_of(home)
        return home, centres.similarities(centres.services(cells), centres.values[cells])

    def predict(self, caller: Profile, services: Array) -> Array:
        return self.score(self.neighbours(caller), services)

    def score(self, neighbours: tuple[int, Array], services: Array) -> Array:
        predictions = self.from_regions(neighbours, services)
        return np.where(np.isnan(predictions), self.medians[services], predictions)

    def from_regions(self, neighbours: tuple[int, Array], services: Array) -> Array:
        """NaN where neither the caller's region nor a similar one has the service."""
        centres, (home, weights) = self.regions.centres, neighbours
        return _predict(
            centres.starts,
            centres.regions,
            centres.values,
            centres.sensitive,
            centres.means,
            weights,
            home,
            self.settings.k,
            self.settings.repaired,
            services.astype(np.int32),
        )

    def shortlist(self, neighbours: tuple[int, Array], services: Array, count: int) -> Array:
        """Some of the services, which are certain to include the best `count`."""
        likely = 6 * count
        if not self.settings.repaired or len(services) < 4 * likely:
            return services
        centres, (home, weights) = self.regions.centres, neighbours
        sample = services[least(self.sign * self.medians.take(services), likely)]
        bar = np.partition(self.sign * self.score(neighbours, sample), count - 1)[count - 1]
        cells = centres.starts, centres.regions, centres.values
        services = services.astype(np.int32)
        return _contenders(*cells, weights, home, self.best_costs, self.sign, bar, services)
