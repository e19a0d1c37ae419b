"""Spreading what some callers saw over the globe: a Gaussian process for each service.

Two callers' errors are alike in three ways: the service is the same, they are near each other,
and they share a network. The rest is noise.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
lazy from scipy.optimize import minimize

from recommender.services.engine.data import UNKNOWN
from recommender.services.engine.geography.globe import RADIUS
from recommender.services.engine.grouping import ranks, row_starts, runs
from recsite.ml.bundles import Array, ArrayBundle, Columns
from recsite.ml.kernels import kernel, step

# A covariance is four variances, and the km over which nearness falls by a factor of e.
SERVICE, PLACE, NETWORK, NOISE, REACH = range(5)
USUAL_COVARIANCE = np.array([0.3, 0.3, 0.02, 0.03, 5_000])
_DOUBTS = np.array([1.5, 1.5, 1.5, 1.5, 0.5])  # the standard deviations of their logs
# It takes about this many cells to believe that a service varies more than the rest.
_FREEDOM = 4
_MOST_WITNESSES = 48
_AREA_KM = 700
_CELLS_TO_FIT = 2_500
_BATCH_ENTRIES = 200_000


@dataclass(frozen=True)
class Witnesses(Columns):
    """Cells, with where and when each was measured."""

    services: Array
    points: Array
    networks: Array
    weights: Array
    errors: Array

    def chosen(self) -> Witnesses:
        """Sorted by service. Each area gives its freshest cell before any gives a second."""
        areas = (np.nan_to_num(self.points[:, :RADIUS]) // _AREA_KM).astype(int) @ [1, 32, 1_024]
        order = np.lexsort((-self.weights, areas, self.services))
        turns = ranks(self.services[order], areas[order])
        order = order[np.lexsort((-self.weights[order], turns, self.services[order]))]
        return self[order[ranks(self.services[order]) < _MOST_WITNESSES]]


@step
def _shared(covariance: Array, km: Any, is_same: Any, recency: Any) -> Any:
    """The covariance of two callers. A service's own speed drifts, but its geography stays."""
    nearness = np.exp(-km / covariance[REACH])
    return (
        covariance[SERVICE] * recency + covariance[PLACE] * nearness + covariance[NETWORK] * is_same
    )


@step
def _own(covariance: Array, weight: Any) -> Any:
    steady = covariance[SERVICE] + covariance[PLACE] + covariance[NETWORK]
    return steady + covariance[NOISE] / weight


class _Batch:
    """Services with equally many witnesses, so that LAPACK takes them in one call."""

    def __init__(self, witnesses: Witnesses, rows: Array) -> None:
        self.rows, some = rows, witnesses[rows]
        self.services, self.weights, self.errors = some.services[:, 0], some.weights, some.errors
        axes = np.moveaxis(some.points, 2, 0)
        squares = sum(np.square(axis[:, None] - axis[..., None]) for axis in axes[:RADIUS])
        squares += np.square(axes[RADIUS, :, None]) + np.square(axes[RADIUS, ..., None])
        self.km = np.sqrt(np.where(np.isnan(squares), np.inf, squares))
        networks, ratios = some.networks[..., None], some.weights[:, None] / some.weights[..., None]
        self.is_same = (networks == some.networks[:, None]) & (networks != UNKNOWN)
        self.recency = np.minimum(ratios, 1 / ratios)

    def matrices(self, covariance: Array) -> Array:
        matrices = _shared(covariance, self.km, self.is_same, self.recency)
        diagonal = np.arange(self.rows.shape[1])
        matrices[:, diagonal, diagonal] = _own(covariance, self.weights)
        return matrices

    def solve(self, matrices: Array) -> tuple[Array, Array]:
        """Each witness's pull, and each service's sum of whitened squares."""
        pulls = np.linalg.solve(matrices, self.errors[..., None])[..., 0]
        return pulls, (pulls * self.errors).sum(axis=1)


def _batches(witnesses: Witnesses) -> Iterator[_Batch]:
    starts, counts = runs(witnesses.services)
    for count in np.unique(counts):
        firsts = starts[counts == count]
        for some in np.array_split(firsts, 1 + len(firsts) * count**2 // _BATCH_ENTRIES):
            yield _Batch(witnesses, some[:, None] + np.arange(count))


@kernel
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
    means: Array,
    variances: Array,
) -> None:
    for row in range(len(services)):
        # The variance counts only the most telling witness, which needs no matrix.
        service, explained = services[row], 0.0
        for at in range(starts[service], starts[service + 1]):
            is_same = network == networks[at] != UNKNOWN
            squares = np.square(point[RADIUS]) + np.square(points[at, RADIUS])
            for axis in range(RADIUS):
                squares += np.square(point[axis] - points[at, axis])
            km = np.inf if np.isnan(squares) else np.sqrt(squares)
            shared = _shared(covariance, km, is_same, weights[at])
            means[row] += shared * pulls[at]
            explained = max(explained, shared * shared / _own(covariance, weights[at]))
        variances[row] = scales[service] * (_own(covariance, 1.0) - explained)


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
        starts = row_starts(witnesses.services, service_count)
        where = witnesses.points, witnesses.networks, witnesses.weights
        pulls, squares = np.empty(len(witnesses)), np.zeros(service_count)
        for batch in _batches(witnesses):
            pulls[batch.rows], squares[batch.services] = batch.solve(batch.matrices(covariance))
        scales = (squares + _FREEDOM) / (np.diff(starts) + _FREEDOM)
        return cls(covariance, starts, *where, pulls, scales)

    def predict(self, point: Array, network: int, services: Array) -> tuple[Array, Array]:
        """The mean and the variance of each service's error, for a caller at this point."""
        arrays = self.starts, self.points, self.networks, self.weights, self.pulls, self.scales
        means, variances = np.zeros(len(services)), np.empty(len(services))
        _predict(self.covariance, *arrays, point, network, services, means, variances)
        return means, variances


def likeliest_covariance(witnesses: Witnesses) -> Array:
    """For chosen witnesses. Each service's scale is integrated out, which gives Student's t."""
    _, numbers, counts = np.unique(witnesses.services, return_inverse=True, return_counts=True)
    order = np.random.default_rng(0).permutation(np.flatnonzero(counts > 1))
    sample = np.sort(order[counts[order].cumsum() <= _CELLS_TO_FIT])
    batches = list(_batches(witnesses[np.isin(numbers, sample)]))

    def surprise(steps: Array) -> float:
        total = float(steps @ steps)
        for batch in batches:
            matrices = batch.matrices(USUAL_COVARIANCE * np.exp(steps * _DOUBTS))
            freedom, squares = batch.rows.shape[1] + _FREEDOM, batch.solve(matrices)[1]
            total += (np.linalg.slogdet(matrices)[1] + freedom * np.log1p(squares / _FREEDOM)).sum()
        return total

    start = np.zeros(len(_DOUBTS))
    steps = minimize(surprise, start, bounds=[(-3, 3)] * len(start), tol=1e-4).x
    return USUAL_COVARIANCE * np.exp(steps * _DOUBTS)
