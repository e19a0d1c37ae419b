"""The share of calls that succeed, for a caller who has not called the service themselves."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.services.engine.data import Places
from recommender.services.engine.grouping import find
from recommender.services.engine.history import PairSummaries, freshness
from recommender.services.engine.nearby import by_level, closest, level_keys
from recsite.ml.bundles import Array, ArrayBundle

# A group's record is blended with this many calls' worth of the service's overall record, so
# that one neighbour's one failure does not condemn a service that works for everybody else.
_PRIOR_CALLS = 2
_MOST_CALLS_OF_A_PAIR = 5


@dataclass(frozen=True)
class Availability(ArrayBundle):
    keys: Array
    shares: Array  # for each key, and then NaN
    overall: Array  # by service, as are the rest; NaN if it was never called
    samples: Array
    last_measured: Array

    @classmethod
    def build(cls, pairs: PairSummaries, callers: Places, service_count: int) -> Self:
        services = pairs.services
        weights = pairs.samples.clip(max=_MOST_CALLS_OF_A_PAIR) * freshness(
            services, pairs.last_measured
        )
        successes = weights * pairs.availability
        totals = np.bincount(services, weights, service_count)
        overall = np.bincount(services, successes, service_count) / np.where(totals, totals, np.nan)

        # A service that has never failed needs no table.
        failing = np.flatnonzero(overall[services] < 1)

        def summarise(rows: Array, keys: Array) -> tuple[Array, Array]:
            keys, numbers = np.unique(keys, return_inverse=True)
            good, every = (np.bincount(numbers, of[failing[rows]]) for of in (successes, weights))
            return keys, (good + _PRIOR_CALLS * overall[keys >> 32]) / (every + _PRIOR_CALLS)

        keys, shares = by_level(callers, pairs.callers[failing], services[failing], summarise)

        last_measured = np.full(service_count, np.nan)
        np.fmax.at(last_measured, services, pairs.last_measured)
        samples = np.bincount(services, pairs.samples, service_count)
        return cls(keys, np.r_[shares, np.nan], overall, samples, last_measured)

    def of(self, groups: Array, services: Array) -> Array:
        """From the closest group that has called each service."""
        if not len(self.keys):
            return self.overall[services]
        rows = closest(find(self.keys, level_keys(groups, services)))
        return np.where(rows >= 0, self.shares[rows], self.overall[services])
