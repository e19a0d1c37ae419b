"""Fits the factor model by Gibbs sampling, which learns its own regularisation.

A caller or service is the sum of a vector for each group that it is in, as in Bayesian
factorisation machines. The noise is Student's t, with a scale for each caller and each service.
"""

from typing import Any

import numpy as np

from recommender.services.engine.boosted.factors import (
    CALLER_LEVELS,
    NOISE_PRIOR,
    Factors,
    robust_weights,
)
from recommender.services.engine.data import (
    AS,
    COUNTRY,
    EVERYBODY,
    HOST,
    PROVIDER,
    SELF,
    SUBNET,
    UNKNOWN,
    MetricData,
)
from recsite.ml.bundles import Array
from recsite.ml.kernels import compiled

DIMENSIONS = 16
_SERVICE_LEVELS = [EVERYBODY, COUNTRY, AS, SUBNET, PROVIDER, HOST, SELF]
_BURN_IN = 14
_PRIOR_SQUARES = 0.04


@compiled(fastmath=True)
def _normal_equations(
    owners: Array, others: Array, errors: Array, weights: Array, vectors: Array, count: int
) -> tuple[Array, Array]:
    """For each owner, the curvature and the slope of the log likelihood of its cells."""
    # Matrices are flat, since a long loop is what the compiler turns into vector instructions.
    size = vectors.shape[1]
    squares = np.empty((len(vectors), size * size), np.float32)
    for other in range(len(vectors)):
        for a in range(size):
            row, scale = squares[other, a * size :], vectors[other, a]
            for b in range(size):
                row[b] = scale * vectors[other, b]
    curvatures = np.zeros((count, size * size), np.float32)
    slopes = np.zeros((count, size), np.float32)
    for cell in range(len(errors)):
        owner, other, weight = owners[cell], others[cell], weights[cell]
        for a in range(size * size):
            curvatures[owner, a] += weight * squares[other, a]
        weight *= errors[cell]
        for a in range(size):
            slopes[owner, a] += weight * vectors[other, a]
    return curvatures, slopes


@compiled(fastmath=True)
def _draw_parts(
    curvatures: Array,
    slopes: Array,
    vectors: Array,
    members: Array,
    starts: Array,
    parts: Array,
    precisions: Array,
    noise: Array,
    constant: int,
) -> None:
    """Redraw each group's part, a dimension at a time, keeping slopes and vectors current."""
    size = vectors.shape[1]
    flat = np.zeros(size * size, np.float32)
    curvature = flat.reshape(size, size)
    slope, step = np.zeros(size, np.float32), np.zeros(size, np.float32)
    for part in range(len(parts)):
        flat[:], slope[:] = 0, 0
        for member in members[starts[part] : starts[part + 1]]:
            for a in range(size * size):
                flat[a] += curvatures[member, a]
            for a in range(size):
                slope[a] += slopes[member, a]
        for a in range(size):
            if a != constant:
                precision = curvature[a, a] + precisions[a]
                pull = slope[a] - precisions[a] * parts[part, a]
                change = step[a] = pull / precision + noise[part, a] / np.sqrt(precision)
                parts[part, a] += change
                for b in range(size):
                    slope[b] -= change * curvature[a, b]
        for member in members[starts[part] : starts[part + 1]]:
            for a in range(size):
                row, change = curvatures[member, a * size :], np.float32(0)
                for b in range(size):
                    change += row[b] * step[b]
                slopes[member, a] -= change
                vectors[member, a] += step[a]


@compiled(fastmath=True)
def _errors(
    targets: Array, owners: Array, vectors: Array, others: Array, other_vectors: Array
) -> Array:
    errors = np.empty_like(targets)
    for cell in range(len(targets)):
        owner, other, product = owners[cell], others[cell], np.float32(0)
        for a in range(DIMENSIONS):
            product += vectors[owner, a] * other_vectors[other, a]
        errors[cell] = targets[cell] - product
    return errors


class _Level:
    """One column of groups, such as the countries."""

    def __init__(self, column: Array, active: Array) -> None:
        self.codes = np.unique(column[active & (column != UNKNOWN)])
        members = np.flatnonzero(np.isin(column, self.codes))
        self.members = members[np.argsort(column[members], kind="stable")]
        self.starts = np.r_[np.searchsorted(column[self.members], self.codes), len(members)]
        self.parts = np.zeros((len(self.codes), DIMENSIONS), np.float32)
        self.precisions = np.full(DIMENSIONS, 30, np.float32)


class _Side:
    """The callers, or the services. Their `constant` dimension is 1, for the other side's bias."""

    def __init__(self, groups: Array, owners: Array, constant: int) -> None:
        self.owners, self.constant = owners.copy(), constant
        self.counts = np.bincount(owners, minlength=len(groups))
        self.levels = [_Level(column, self.counts > 0) for column in groups.T]
        self.vectors = np.zeros((len(groups), DIMENSIONS), np.float32)
        self.vectors[:, constant] = 1
        self.steadiness = np.ones(len(groups), np.float32)

    def draw(
        self, other: _Side, errors: Array, weights: Array, random: np.random.Generator
    ) -> None:
        equations = _normal_equations(
            self.owners, other.owners, errors, weights, other.vectors, len(self.vectors)
        )
        for level in self.levels:
            noise = random.standard_normal(level.parts.shape, np.float32)
            state = level.members, level.starts, level.parts, level.precisions
            _draw_parts(*equations, self.vectors, *state, noise, self.constant)

    def learn_priors(self) -> None:
        for level in self.levels:
            squares = np.einsum("ij,ij->j", level.parts, level.parts)
            level.precisions[:] = (len(level.parts) + 2) / (squares + _PRIOR_SQUARES)

    def learn_noise(self, squares: Array) -> None:
        sums = np.bincount(self.owners, squares, len(self.counts))
        self.steadiness[:] = (self.counts + NOISE_PRIOR) / (sums + NOISE_PRIOR)


def fit_factors(data: MetricData, draws: int, seed: int) -> tuple[Factors, Array]:
    """The mean of the draws, and each caller's vector."""
    random, cells = np.random.default_rng(seed), data.cells
    logs = np.log(cells.values)
    middle, spread = float(np.median(logs)), max(float(logs.std()), 1e-3)
    targets = ((logs - middle) / spread).astype(np.float32)
    callers = _Side(data.callers.groups[:, [*CALLER_LEVELS, SELF]], cells.callers, constant=0)
    services = _Side(data.services.groups[:, _SERVICE_LEVELS], cells.services, constant=1)
    recency = cells.weights.astype(np.float32)
    errors, weights, precision = targets, 2 * recency, 2.0
    totals: list[Any] = [0, 0, 0, 0]
    for sweep in range(_BURN_IN + draws):
        for side, other in ((services, callers), (callers, services)):
            side.draw(other, errors, weights, random)
            errors = _errors(targets, side.owners, side.vectors, other.owners, other.vectors)
            if sweep >= 3:
                side.learn_priors()
        # Overstating the noise at first lets the broad patterns settle before the fine ones.
        squares = errors**2 + (0.4 * max(0, 1 - sweep / _BURN_IN)) ** 2
        of_services = services.steadiness[cells.services]
        steadiness = callers.steadiness[cells.callers] * of_services
        weights = robust_weights(precision * steadiness * squares)
        squares *= weights
        precision = 1 / max(float(np.mean(squares * steadiness)), 1e-4)
        callers.learn_noise(precision * squares * of_services)
        of_callers = callers.steadiness[cells.callers]
        services.learn_noise(precision * squares * of_callers)
        weights *= precision * of_callers * services.steadiness[cells.services] * recency
        if sweep >= _BURN_IN:
            parts = np.vstack([level.parts for level in callers.levels[:-1]])
            state = callers.vectors, services.vectors, parts, precision * services.steadiness
            totals = [total + now for total, now in zip(totals, state, strict=True)]

    caller_vectors, service_vectors, parts, precisions = (total / draws for total in totals)
    service_vectors *= spread
    service_vectors[:, 0] += middle
    codes = np.concatenate([level.codes for level in callers.levels[:-1]])
    order = np.argsort(codes)
    variances = 1 / np.array([level.precisions for level in callers.levels])
    variances[[not len(level.codes) for level in callers.levels]] = 0
    variances[:, 0] = 1e-12
    parts = np.vstack([parts[order], np.zeros(DIMENSIONS, np.float32)])
    factors = Factors(service_vectors, precisions / spread**2, codes[order], parts, variances)
    return factors, caller_vectors
