"""Single calls, and what the calls of each caller to each service come to."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.services.engine import health
from recommender.services.engine.data import Cells
from recommender.services.engine.grouping import find, group, pair_keys, ranks, runs
from recommender.services.engine.validation import ENOUGH_FOR_TAILS, TAIL
from recsite.ml.bundles import Array, Columns
from recsite.ml.kernels import step

REMEMBERED_CALLS = 100  # of each pair; an older one would weigh less than a millionth
HALF_LIFE_CALLS = 4
HALF_LIFE_DAYS = 7
# A caller's own figure stands for a week after others have measured, and then fades.
_TRUSTED_DAYS, _FADING_HALF_LIFE_DAYS = 7, 14
_DAY = 86_400
_CALLS_FOR_BOUNDS = 40
_MOST_PULL = 0.25  # of one call on the log of its pair's value, at full weight
_LEAST_WEIGHT = 1 / 64
_USUAL_JITTER = float(np.log(2))

VALUE, LOW, HIGH, LATEST, COUNT, TIME = range(6)


@dataclass(frozen=True)
class Calls(Columns):
    callers: Array  # int32
    services: Array  # int32
    times: Array  # seconds since 1970
    ok: Array
    values: Array  # (calls, metrics), NaN where not measured

    def remembered(self) -> Calls:
        """Each pair's newest calls, by caller, service and time. Ties keep their order."""
        calls = self[np.lexsort((self.times, pair_keys(self.callers, self.services)))]
        return calls[_newer(calls) < REMEMBERED_CALLS]

    def jitter(self, metric: int) -> float:
        """The log ratio that nine in ten successive calls of a pair stay within."""
        calls = self[~np.isnan(self.values[:, metric])]
        repeated = ranks(calls.callers, calls.services)[1:] > 0
        steps = np.abs(np.diff(np.log(calls.values[:, metric]))[repeated])
        if len(steps) < ENOUGH_FOR_TAILS:
            return _USUAL_JITTER
        return float(np.quantile(steps, 1 - 2 * TAIL))


def _newer(calls: Calls) -> Array:
    """How many calls of the same pair follow each."""
    return ranks(calls.callers[::-1], calls.services[::-1])[::-1]


def _weights(calls: Calls) -> Array:
    """A call's weight halves with later calls, and with its age beside the pair's newest."""
    newer = _newer(calls)
    # Calls at the same instant have no order, so they share their weight.
    starts, counts = runs(calls.callers, calls.services, calls.times)
    shared = np.add.reduceat(0.5 ** (newer / HALF_LIFE_CALLS), starts) / counts
    days = (calls.times[np.arange(len(calls)) + newer] - calls.times) / _DAY
    return np.repeat(shared, counts) * 0.5 ** (days / HALF_LIFE_DAYS)


def _figures(calls: Calls, pairs: Array, values: Array) -> Array:
    """A row of VALUE to TIME for each pair. `pairs` numbers the pair of each call from 0."""
    weights, logs = _weights(calls), np.log(values)
    medians = group(pairs, values, weights).medians
    # The median ignores a freak call, and this bounded step still lets every call count.
    pulls = (logs - np.log(medians)[pairs]).clip(-_MOST_PULL, _MOST_PULL)
    centres = medians * np.exp(np.bincount(pairs, weights * pulls) / np.bincount(pairs, weights))
    newer = _newer(calls)
    recent = np.flatnonzero(newer < _CALLS_FOR_BOUNDS)
    ordered = values[recent[np.lexsort((values[recent], pairs[recent]))]]
    starts, counts = runs(pairs[recent])
    inward = (TAIL * (counts + 1) - 1).clip(0)
    low, high = np.interp(
        [starts + inward, starts + counts - 1 - inward], np.arange(len(ordered)), ordered
    )
    newest = newer == 0
    return np.column_stack([centres, low, high, values[newest], counts, calls.times[newest]])


@dataclass(frozen=True)
class PairSummaries(Columns):
    """A row for each caller and service that have a call, sorted by both."""

    callers: Array
    services: Array
    samples: Array
    last_measured: Array
    availability: Array
    figures: Array  # (pairs, metrics, VALUE to TIME), NaN where the metric was never measured
    outcomes: Array  # (pairs, IS_DOWN to JUDGED), as `health.outcomes` gives them

    @classmethod
    def summarise(cls, calls: Calls, samples: Array) -> Self:
        """`calls` come from `remembered`. `samples` counts each pair's, the forgotten included."""
        starts, counts = runs(calls.callers, calls.services)
        pairs, weights = np.repeat(np.arange(len(starts)), counts), _weights(calls)
        figures = np.full((len(starts), calls.values.shape[1], TIME + 1), np.nan)
        for metric, values in enumerate(calls.values.T):
            has = ~np.isnan(values)
            if has.any():
                rows, numbers = np.unique(pairs[has], return_inverse=True)
                figures[rows, metric] = _figures(calls[has], numbers, values[has])
        availability = np.bincount(pairs, weights * calls.ok) / np.bincount(pairs, weights)
        newest = calls[starts + counts - 1]
        outcomes = health.outcomes(pairs, calls.ok, calls.times)
        return cls(
            newest.callers, newest.services, samples, newest.times, availability, figures, outcomes
        )

    def newest(self, service_count: int) -> Array:
        """(metrics, services + 1): when each was last measured, or NaN. The last never was."""
        newest = np.full((self.figures.shape[1], service_count + 1), np.nan)
        for metric, times in enumerate(newest):
            np.fmax.at(times, self.services, self.figures[:, metric, TIME])
        return newest

    def cells(self, metric: int) -> Cells:
        rows = ~np.isnan(self.figures[:, metric, VALUE])
        value, latest, times = (self.figures[:, metric, at][rows] for at in (VALUE, LATEST, TIME))
        services = self.services[rows]
        return Cells(self.callers[rows], services, value, freshness(services, times), latest)


def extended(history: Calls, pairs: PairSummaries, new: Calls) -> tuple[Calls, PairSummaries]:
    """The remembered calls and their summaries, after more calls. Other pairs cost only a copy."""
    called, samples = np.unique(pair_keys(new.callers, new.services), return_counts=True)
    places = find(called, pair_keys(pairs.callers, pairs.services))
    samples[places[places >= 0]] += pairs.samples[places >= 0]
    is_called = find(called, pair_keys(history.callers, history.services)) >= 0
    calls = (history[is_called] + new).remembered()
    summaries = PairSummaries.summarise(calls, samples)
    return _by_pair(history[~is_called] + calls), _by_pair(pairs[places < 0] + summaries)


def _by_pair[Table: (Calls, PairSummaries)](table: Table) -> Table:
    return table[pair_keys(table.callers, table.services).argsort(kind="stable")]


def freshness(services: Array, times: Array) -> Array:
    """The weight of each pair among its service's, from its age in days beside their newest."""
    newest = np.full(services.max(initial=0) + 1, -np.inf)
    np.maximum.at(newest, services, times)
    days = (newest[services] - times) // _DAY
    return np.maximum(0.5 ** (days / HALF_LIFE_DAYS), _LEAST_WEIGHT)


@step
def trust(times: Array, newest: Array) -> Array:
    """The weight of a caller's own figures, from their age beside anybody's newest, if any."""
    days = np.fmax((newest - times) / _DAY - _TRUSTED_DAYS, 0)
    return 0.5 ** (days / _FADING_HALF_LIFE_DAYS)


def own_estimates(figures: Array, jitter: float) -> Array:
    """(pairs, 3): value, low and high. A few calls understate the spread, so jitter widens it."""
    values, counts = figures[:, VALUE], figures[:, COUNT]
    reach = np.exp(jitter * np.sqrt((1 + 1 / counts) / 2) * (counts < ENOUGH_FOR_TAILS))
    low = np.minimum(figures[:, LOW], values / reach)
    return np.column_stack([values, low, np.maximum(figures[:, HIGH], values * reach)])
