"""Spreading what some callers saw over the globe: a Gaussian process for each service.

Two callers' errors are alike in three ways: the service is the same, they are near each other,
and they share a network. The rest is noise.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.services.engine.data import UNKNOWN
from recommender.services.engine.geography.globe import RADIUS
from recommender.services.engine.grouping import ranks, row_starts
from recsite.ml.bundles import Array, ArrayBundle, Columns
from recsite.ml.kernels import compiled, step

# A covariance is four variances, and the km over which nearness falls by a factor of e.
SERVICE, PLACE, NETWORK, NOISE, REACH = range(5)
USUAL_COVARIANCE = np.array([0.3, 0.3, 0.02, 0.03, 5_000])
_DOUBTS = np.array([1.5, 1.5, 1.5, 1.5, 0.5])  # the standard deviations of their logs
# It takes about this many cells to believe that a service varies more than the rest.
_FREEDOM = 4
_MOST_WITNESSES = 48
_AREA_KM = 700
_CELLS_TO_FIT = 2_500


@dataclass(frozen=True)
class Witnesses(Columns):
    """Cells, with where and when each was measured."""

    services: Array
    points: Array
    networks: Array
    weights: Array
    errors: Array

    def chosen(self) -> "Witnesses":
        """Sorted by service. Each area gives its freshest cell before any gives a second."""
        areas = (np.nan_to_num(self.points[:, :RADIUS]) // _AREA_KM).astype(int) @ [1, 32, 1_024]
        order = np.lexsort((-self.weights, areas, self.services))
        turns = ranks(self.services[order], areas[order])
        order = order[np.lexsort((-self.weights[order], turns, self.services[order]))]
        return self[order[ranks(self.services[order]) < _MOST_WITNESSES]]


@step
def _shared(covariance: Array, here: Array, there: Array, is_same: bool, recency: float) -> float:
    """The covariance of two callers. A service's own speed drifts, but its geography stays."""
    squares = here[RADIUS] ** 2 + there[RADIUS] ** 2
    for axis in range(RADIUS):
        squares += (here[axis] - there[axis]) ** 2
    nearness = 0.0 if np.isnan(squares) else np.exp(-np.sqrt(squares) / covariance[REACH])
    return (
        covariance[SERVICE] * recency + covariance[PLACE] * nearness + covariance[NETWORK] * is_same
    )


@step
def _own(covariance: Array, weight: float) -> float:
    steady = covariance[SERVICE] + covariance[PLACE] + covariance[NETWORK]
    return steady + covariance[NOISE] / weight


@compiled
def _solve(
    covariance: Array, starts: Array, points: Array, networks: Array, weights: Array, errors: Array
) -> tuple[Array, Array, float]:
    """Each witness's pull, each service's sum of whitened squares, and the log determinant."""
    pulls, squares, log_determinant = errors.copy(), np.zeros(len(starts) - 1), 0.0
    factor = np.empty((_MOST_WITNESSES, _MOST_WITNESSES))
    for service in range(len(squares)):
        first, count = starts[service], starts[service + 1] - starts[service]
        # Cholesky's factor, a row at a time. LAPACK's cost for each call would exceed the work.
        for row in range(count):
            a = first + row
            for column in range(row + 1):
                b = first + column
                recency = min(weights[a], weights[b]) / max(weights[a], weights[b])
                is_same = networks[a] == networks[b] != UNKNOWN
                rest = _shared(covariance, points[a], points[b], is_same, recency)
                rest = _own(covariance, weights[a]) if a == b else rest
                for k in range(column):
                    rest -= factor[row, k] * factor[column, k]
                factor[row, column] = np.sqrt(rest) if a == b else rest / factor[column, column]
                pulls[a] -= 0.0 if a == b else factor[row, column] * pulls[b]
            pulls[a] /= factor[row, row]
            squares[service] += pulls[a] ** 2
            log_determinant += 2 * np.log(factor[row, row])
        for row in range(count - 1, -1, -1):
            pulls[first + row] /= factor[row, row]
            for column in range(row):
                pulls[first + column] -= factor[row, column] * pulls[first + row]
    return pulls, squares, log_determinant


@compiled
def _predict(
    covariance: Array,
    starts: Array,
    points: Array,
    networks: Array,
    weights: Array,
    pulls: Array,
    scales: Array,
    point: Array,
    network: int,
    services: Array,
) -> tuple[Array, Array]:
    means, variances = np.zeros(len(services)), np.empty(len(services))
    for row, service in enumerate(services):
        # The variance counts only the most telling witness, which needs no matrix.
        explained = 0.0
        for at in range(starts[service], starts[service + 1]):
            is_same = network == networks[at] != UNKNOWN
            shared = _shared(covariance, point, points[at], is_same, weights[at])
            means[row] += shared * pulls[at]
            explained = max(explained, shared**2 / _own(covariance, weights[at]))
        variances[row] = scales[service] * (_own(covariance, 1.0) - explained)
    return means, variances


@dataclass(frozen=True)
class Kriging(ArrayBundle):
    covariance: Array
    starts: Array  # of each service's witnesses
    points: Array
    networks: Array
    weights: Array
    pulls: Array
    scales: Array  # by service: how much more it varies than the covariance says

    @classmethod
    def build(cls, witnesses: Witnesses, service_count: int, covariance: Array) -> Self:
        """`witnesses` are chosen ones."""
        covariance.flags.writeable = False
        starts = row_starts(witnesses.services, service_count)
        where = witnesses.points, witnesses.networks, witnesses.weights
        pulls, squares, _ = _solve(covariance, starts, *where, witnesses.errors)
        scales = (squares + _FREEDOM) / (np.diff(starts) + _FREEDOM)
        return cls(covariance, starts, *where, pulls, scales)

    def predict(self, point: Array, network: int, services: Array) -> tuple[Array, Array]:
        """The mean and the variance of each service's error, for a caller at this point."""
        arrays = self.starts, self.points, self.networks, self.weights, self.pulls, self.scales
        return _predict(self.covariance, *arrays, point, network, services)


def likeliest_covariance(witnesses: Witnesses) -> Array:
    """For chosen witnesses. Each service's scale is integrated out, which gives Student's t."""
    from scipy.optimize import minimize

    _, numbers, counts = np.unique(witnesses.services, return_inverse=True, return_counts=True)
    order = np.random.default_rng(0).permutation(np.flatnonzero(counts > 1))
    sample = np.sort(order[counts[order].cumsum() <= _CELLS_TO_FIT])
    some, counts = witnesses[np.isin(numbers, sample)], counts[sample]
    starts = np.r_[0, counts.cumsum()]

    def covariance(steps: Array) -> Array:
        chosen = USUAL_COVARIANCE * np.exp(steps * _DOUBTS)
        chosen.flags.writeable = False
        return chosen

    def surprise(steps: Array) -> float:
        where = some.points, some.networks, some.weights
        _, squares, log_determinant = _solve(covariance(steps), starts, *where, some.errors)
        return log_determinant + (counts + _FREEDOM) @ np.log1p(squares / _FREEDOM) + steps @ steps

    start = np.zeros(len(_DOUBTS))
    return covariance(minimize(surprise, start, bounds=[(-3, 3)] * len(start), tol=1e-4).x)
