"""Distance as the prior, corrected by what was measured nearby.

The log of a value is the service's level, plus the effect of distance, plus the caller's offset,
plus an error that callers near each other share.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from recommender.services.engine.data import AS, NETWORK, UNKNOWN, CallerRow, MetricData
from recommender.services.engine.geography import globe
from recommender.services.engine.geography.kriging import (
    USUAL_COVARIANCE,
    Kriging,
    Witnesses,
    likeliest_covariance,
)
from recommender.services.engine.geography.prior import SECONDS_NEXT_DOOR, DistancePrior
from recommender.services.engine.grouping import group, runs, sort_order
from recsite.ml.bundles import Array, ArrayBundle

# In standard deviations. Normal errors would need 1.64, but their size is a guess too.
CAUTIOUS_MARGINS = np.array([-2.0, 2.0])
_OFFSET_PRIOR_CELLS = 2
_ROUNDS = 3
_MOST_LEAD, _CELLS_TO_DOUBT = 1.0, 8


class Standpoint(NamedTuple):
    """A caller as geography sees them."""

    point: Array
    network: int
    offset: float
    variance: float  # of the offset, and of one call about its cell's value


@dataclass(frozen=True)
class Geography(ArrayBundle):
    """Arrays by service end with a row that stands for any service that nobody has measured."""

    prior: DistancePrior
    points: Array  # by service
    is_mapped: Array  # by service: whether it has a position, or one of its callers has
    levels: Array  # by service: what its cells come to, without distance and offsets
    means: Array  # by service: its level before any of them corrects it
    errors: Kriging
    offsets: Kriging  # of callers, as if they were the errors of one service
    offset_variance: float
    call_variance: float
    margins: Array

    @classmethod
    def build(cls, data: MetricData, like: Geography | None = None) -> Self:
        """`like` gives the prior, the covariance and the margins, which are slow to choose."""
        cells, count = data.cells, len(data.services) + 1
        homes, logs = globe.points(data.callers.positions), np.log(cells.values)
        points = globe.points(np.vstack([data.services.positions, np.full(3, np.nan)]))
        km = globe.distances(homes[cells.callers], points[cells.services])
        prior = like.prior if like else DistancePrior.fit(km, cells.services, logs, data.sign)
        rest = _without_freaks(data, logs - prior.effects(km), ~np.isnan(km))
        levels, offsets = _levels_and_offsets(data, rest)

        # Only distance makes services comparable, so one with no position keeps its own level.
        is_measured, is_placed = ~np.isnan(levels), ~np.isnan(points[:, 0])
        comparable = levels[
            is_measured & is_placed if any(is_measured & is_placed) else is_measured
        ]
        means = np.where(is_placed | ~is_measured, np.median(comparable), levels)

        networks, active = _networks(data.callers.groups), np.unique(cells.callers)
        errors = rest - offsets[cells.callers] - means[cells.services]
        where = homes[cells.callers], networks[cells.callers]
        witnesses = Witnesses(cells.services, *where, cells.weights, errors).chosen()
        where = homes[active], networks[active]
        callers = Witnesses(0 * active, *where, np.ones(len(active)), offsets[active]).chosen()
        covariance = like.errors.covariance if like else likeliest_covariance(witnesses)
        return cls(
            prior,
            points,
            is_placed
            | (np.bincount(cells.services, ~np.isnan(homes[cells.callers, 0]), count) > 0),
            np.where(is_measured, levels, means),
            means,
            Kriging.build(witnesses, count, covariance),
            Kriging.build(callers, 1, covariance),
            float(offsets[active].var()),
            float(np.square(np.log(cells.latest) - logs).mean()),
            like.margins if like else CAUTIOUS_MARGINS,
        )

    @classmethod
    def before_any_call(cls) -> Self:
        """For response times."""
        nowhere, level = np.full((1, 4), np.nan, np.float32), np.log([SECONDS_NEXT_DOOR])
        nobody, nothing = np.empty(0, np.int32), np.empty(0)
        flat = Kriging.build(
            Witnesses(nobody, nowhere[:0], nobody, nothing, nothing), 1, USUAL_COVARIANCE
        )
        return cls(
            DistancePrior(1),
            nowhere,
            np.zeros(1, bool),
            level,
            level,
            flat,
            flat,
            0,
            0,
            CAUTIOUS_MARGINS,
        )

    def applies_to(self, caller: CallerRow) -> bool:
        return bool(self.is_mapped.any() and not np.isnan(caller.position[0]))

    def standpoint(self, caller: CallerRow) -> Standpoint:
        point, network = globe.points(caller.position), int(_networks(caller.groups))
        [offset], _ = self.offsets.predict(point, network, np.zeros(1, np.int64))
        km = globe.distances(point, self.points[caller.services])
        own = np.log(caller.values) - self.prior.effects(km) - self.levels[caller.services]
        offset += (own - offset).sum() / (len(own) + _OFFSET_PRIOR_CELLS)
        variance = self.offset_variance / (len(own) + 1) + self.call_variance
        return Standpoint(point, network, offset, variance)

    def logs(self, caller: Standpoint, services: Array, points: Array) -> tuple[Array, Array]:
        """The expected log value of each service at its point, and the standard deviation."""
        errors, variances = self.errors.predict(caller.point, caller.network, services)
        effects = self.prior.effects(globe.distances(caller.point, points))
        logs = self.means[services] + effects + errors + caller.offset
        return logs, np.sqrt(variances + caller.variance)

    def estimates(self, caller: Standpoint, services: Array) -> Array:
        """(services, 3): prediction, low and high."""
        points = self.points[services]
        return self._bounded(*self.logs(caller, services.astype(np.int64, copy=False), points))

    def by_distance(self, caller: Standpoint, points: Array) -> Array:
        """The same, for services at these points that nobody has measured."""
        return self._bounded(*self.logs(caller, np.full(len(points), len(self.means) - 1), points))

    def _bounded(self, logs: Array, deviations: Array) -> Array:
        return np.exp(logs[:, None] + deviations[:, None] * (0, *self.margins.tolist()))


def _networks(groups: Array) -> Array:
    return np.where(groups[..., NETWORK] == UNKNOWN, groups[..., AS], groups[..., NETWORK])


def _without_freaks(data: MetricData, logs: Array, is_placed: Array) -> Array:
    """Limit how far one caller can be ahead of all others, once distance is allowed for.

    Such a figure is mostly a cache that answered, or a wrong location, and must not steer a whole
    continent. When a second caller sees the same, both are believed.
    """
    rows = np.flatnonzero(is_placed)
    rows = rows[sort_order(data.cells.services[rows], data.sign * logs[rows])]
    starts, counts = runs(data.cells.services[rows])
    starts, costs = starts[counts >= _CELLS_TO_DOUBT], data.sign * logs
    costs[rows[starts]] = np.maximum(costs[rows[starts]], costs[rows[starts + 1]] - _MOST_LEAD)
    return data.sign * costs


def _levels_and_offsets(data: MetricData, logs: Array) -> tuple[Array, Array]:
    """Split logs into a part for each service, NaN if it has no cell, and one for each caller."""
    cells, offsets = data.cells, np.zeros(len(data.callers))
    counts = np.bincount(cells.callers, cells.weights, len(offsets)) + _OFFSET_PRIOR_CELLS
    totals = np.bincount(cells.services, cells.weights)[cells.services]
    for _ in range(_ROUNDS):
        sums = np.bincount(cells.services, cells.weights * (logs - offsets[cells.callers]))
        errors = logs - sums[cells.services] / totals
        offsets = np.bincount(cells.callers, cells.weights * errors, len(offsets)) / counts
    services = group(cells.services, logs - offsets[cells.callers], cells.weights)
    levels = np.full(len(data.services) + 1, np.nan)
    levels[services.keys] = services.medians
    return levels, offsets
