"""The classic predictors that RegionKNN was measured against."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from recommender.services.engine.data import CallerRow, MetricData
from recommender.services.engine.grouping import group
from recsite.ml.bundles import Array

NEIGHBOURS = 10
_USER_SHARE = 0.8  # UIPCC's λ


def _means(owners: Array, values: Array, count: int) -> Array:
    sizes = np.bincount(owners, minlength=count)
    return np.where(sizes, np.bincount(owners, values, count) / sizes.clip(1), values.mean())


class UserMean:
    def __init__(self, data: MetricData) -> None:
        self.overall = data.cells.values.mean()

    def predict(self, caller: CallerRow, services: Array) -> Array:
        return np.full(len(services), caller.values.mean() if len(caller.values) else self.overall)


@dataclass
class PerService:
    figures: Array

    @classmethod
    def mean(cls, data: MetricData) -> PerService:
        return cls(_means(data.cells.services, data.cells.values, len(data.services)))

    @classmethod
    def median(cls, data: MetricData) -> PerService:
        figures = np.full(len(data.services), np.median(data.cells.values))
        groups = group(data.cells.services, data.cells.values)
        figures[groups.keys] = groups.medians
        return cls(figures)

    def predict(self, caller: CallerRow, services: Array) -> Array:
        return self.figures[services]


class _Pearson:
    """A matrix's rows, each centred on its mean, ready to correlate over shared columns."""

    def __init__(self, rows: Array, columns: Array, values: Array, shape: tuple[int, int]) -> None:
        self.means = _means(rows, values, shape[0])
        deviations = values - self.means[rows]
        self.deviations, self.squares, self.present = (
            sparse.csc_array((entries, (rows, columns)), shape)
            for entries in (deviations, deviations**2, np.ones(len(values)))
        )


def _correlations(products: Array, ours: Array, theirs: Array, shared: Array) -> Array:
    """Pearson's correlation. One shared value always correlates perfectly, so it counts as 0."""
    usable = (shared > 1) & (ours * theirs > 0)
    return np.divide(products, np.sqrt(ours * theirs), out=np.zeros(usable.shape), where=usable)


def _neighbour_shift(weights: Array, deviations: Array) -> tuple[Array, Array]:
    """For each row: the weighted deviation of its best neighbours, and their confidence."""
    nearest = np.argsort(-weights, axis=1, kind="stable")[:, :NEIGHBOURS]
    deviations = np.take_along_axis(np.broadcast_to(deviations, weights.shape), nearest, axis=1)
    weights = np.take_along_axis(weights, nearest, axis=1).clip(0)
    totals = weights.sum(axis=1).clip(1e-12)
    return (weights * deviations).sum(axis=1) / totals, (weights**2).sum(axis=1) / totals


class UPCC:
    """The caller's mean, plus how far similar callers were from theirs on the service."""

    def __init__(self, data: MetricData) -> None:
        cells, shape = data.cells, (len(data.callers), len(data.services))
        self.matrix = _Pearson(cells.callers, cells.services, cells.values, shape)
        self.own_mean = UserMean(data)

    def predict(self, caller: CallerRow, services: Array) -> Array:
        return self.with_confidence(caller, services)[0]

    def with_confidence(self, caller: CallerRow, services: Array) -> tuple[Array, Array]:
        matrix, means = self.matrix, self.own_mean.predict(caller, services)
        ours, present = caller.values - means[0], matrix.present[:, caller.services]
        similarities = _correlations(
            matrix.deviations[:, caller.services] @ ours,
            present @ ours**2,
            matrix.squares[:, caller.services].sum(axis=1),
            present.sum(axis=1),
        )
        weights = matrix.present[:, services].T.toarray() * similarities
        shifts, confidence = _neighbour_shift(weights, matrix.deviations[:, services].T.toarray())
        return np.where(means + shifts > 0, means + shifts, means), confidence


class IPCC:
    """The service's mean, plus how far similar services were from theirs for the caller."""

    def __init__(self, data: MetricData) -> None:
        cells, shape = data.cells, (len(data.services), len(data.callers))
        matrix = _Pearson(cells.services, cells.callers, cells.values, shape)
        self.means = matrix.means
        self.parts = [part.tocsr() for part in (matrix.deviations, matrix.squares, matrix.present)]

    def predict(self, caller: CallerRow, services: Array) -> Array:
        return self.with_confidence(caller, services)[0]

    def with_confidence(self, caller: CallerRow, services: Array) -> tuple[Array, Array]:
        deviations, squares, present = (part[services] for part in self.parts)
        own_deviations, own_squares, own_present = (part[caller.services].T for part in self.parts)
        weights = _correlations(
            (deviations @ own_deviations).toarray(),
            (squares @ own_present).toarray(),
            (present @ own_squares).toarray(),
            (present @ own_present).toarray(),
        )
        shifts, confidence = _neighbour_shift(weights, caller.values - self.means[caller.services])
        means = self.means[services]
        return np.where(means + shifts > 0, means + shifts, means), confidence


@dataclass
class UIPCC:
    """Both, weighted by the confidence of each (Zheng, Ma, Lyu and King's WSRec)."""

    by_users: UPCC
    by_items: IPCC

    def predict(self, caller: CallerRow, services: Array) -> Array:
        from_users, user_confidence = self.by_users.with_confidence(caller, services)
        from_items, item_confidence = self.by_items.with_confidence(caller, services)
        user_weight = _USER_SHARE * user_confidence
        share = user_weight / (user_weight + (1 - _USER_SHARE) * item_confidence + 1e-12)
        return share * from_users + (1 - share) * from_items
