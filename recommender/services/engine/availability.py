"""The share of calls that succeed, for a caller who has not called the service themselves."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.services.engine.data import Places
from recommender.services.engine.grouping import position_in
from recommender.services.engine.history import PairSummaries, freshness, trust
from recommender.services.engine.nearby import (
    LEVELS,
    by_level,
    closest_row,
    service_starts,
)
from recsite.ml.bundles import Array, ArrayBundle
from recsite.ml.kernels import kernel

# A group's record is blended with this many calls' worth of the service's overall record, so
# that one neighbour's one failure does not condemn a service that works for everybody else.
_PRIOR_CALLS = 2
_MOST_CALLS_OF_A_PAIR = 5


@dataclass(frozen=True)
class Availability(ArrayBundle):
    keys: Array
    starts: Array
    shares: Array  # for each key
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
        return cls(
            keys, service_starts(keys, service_count), shares, overall, samples, last_measured
        )

    def records(self, groups: Array, own: PairSummaries, services: Array) -> Array:
        """(services, 3): share, samples and time. Zero for a service that nobody has called."""
        tables = self.keys, self.starts, self.shares, self.overall, self.samples, self.last_measured
        owned = own.services, own.availability, own.samples, own.last_measured
        records = np.zeros((len(services), 3))
        _records(*tables, *owned, groups[LEVELS].astype(int), services, records)
        return records


@kernel
def _records(
    keys: Array,
    starts: Array,
    shares: Array,
    overall: Array,
    samples: Array,
    last_measured: Array,
    own_services: Array,
    own_shares: Array,
    own_samples: Array,
    own_times: Array,
    codes: Array,
    services: Array,
    records: Array,
) -> None:
    """The caller's own record, or else the share of the closest group that has called."""
    for at in range(len(services)):
        service, share, count, time = services[at], 0.0, 0.0, 0.0
        if service < len(samples) and samples[service]:
            row = closest_row(keys, starts, service, codes)
            share = shares[row] if row >= 0 else overall[service]
            count, time = samples[service], last_measured[service]
        row = position_in(own_services, service, np.int64(0), len(own_services))
        if row >= 0:
            share += trust(own_times[row], time) * (own_shares[row] - share)
            count, time = own_samples[row], own_times[row]
        records[at, 0], records[at, 1], records[at, 2] = share, count, time
