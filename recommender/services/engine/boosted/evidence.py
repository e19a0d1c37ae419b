"""What the trees' features are drawn from: the model's arrays, and one caller's."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from recommender.services.engine.boosted.factors import Factors
from recommender.services.engine.boosted.features import (
    MOST_OWN,
    MOST_WITNESSES,
    NO_PEERS,
    describe,
)
from recommender.services.engine.boosted.stand_ins import StandIns
from recommender.services.engine.data import COUNTRY, HOST, PROVIDER, UNKNOWN, CallerRow, MetricData
from recommender.services.engine.geography.globe import directions
from recommender.services.engine.grouping import ranks, row_starts
from recommender.services.engine.nearby import LEVELS, Nearby
from recsite.ml.bundles import Array, ArrayBundle

_PEERS = [HOST, PROVIDER, COUNTRY]
_PEER_SHARES = [0.7, 0.25]  # of the surprise at the provider and at the country
_BLOCK = 30


def _whitening(others: Array) -> Array:
    """Maps vectors to points whose distance is how differently they predict against `others`."""
    variances, axes = np.linalg.eigh(others.T @ others / len(others))
    return (axes * np.sqrt(variances.clip(0))).astype(np.float32)


def _renumbered(codes: Array) -> Array:
    """The codes as 1, 2, 3 and so on, with NO_PEERS for the unknown."""
    return np.unique(np.r_[UNKNOWN, codes], return_inverse=True)[1][1:].astype(np.int32)


def _coordinates(positions: Array) -> Array:
    """Only those that were given. The trees are told of a country in other ways."""
    return np.where(positions[..., 2:] == 0, positions[..., :2], np.float32(np.nan))


@dataclass(frozen=True)
class Viewpoint(ArrayBundle):
    """A caller as the model sees them. The arrays from `services` on follow their cells."""

    groups: Array
    vector: Array
    point: Array
    on_globe: Array
    details: Array  # bias, steadiness, services measured, latitude, longitude
    extremes: Array  # their lowest, middle and highest log values
    services: Array  # by rising value
    logs: Array
    residuals: Array
    points: Array  # (dimensions, cells)
    peers: Array  # (kinds of peers, cells)

    @cached_property
    def arrays(self) -> tuple[tuple[Array, ...], ...]:
        """As `describe` takes them."""
        codes = self.groups[LEVELS].astype(int)
        caller = codes, self.vector, self.point, self.on_globe, self.details, self.extremes
        return caller, (self.points, self.logs, self.residuals, self.peers)


@dataclass(frozen=True)
class Evidence(ArrayBundle):
    """Everything that features are drawn from, but for the `Nearby` table."""

    factors: Factors
    typical_service: Array
    service_details: Array  # (services, 7): bias, precision, latitude, longitude, x, y, z
    service_points: Array
    service_peers: Array  # (kinds of peers, services)
    caller_whitening: Array
    # The witnesses are other callers' cells, in a span for each service.
    witness_starts: Array
    witness_points: Array
    witness_logs: Array
    witness_residuals: Array
    stand_ins: StandIns

    @classmethod
    def build(cls, data: MetricData, factors: Factors, caller_vectors: Array) -> Self:
        cells, vectors = data.cells, factors.services
        callers, services = (
            caller_vectors[np.unique(cells.callers)],
            vectors[np.unique(cells.services)],
        )
        shuffled = np.random.default_rng(0).random(len(cells))
        cells = cells[np.lexsort((shuffled, -cells.weights, cells.services))]
        cells = cells[ranks(cells.services) < MOST_WITNESSES]
        starts = row_starts(cells.services, len(vectors))
        witnesses, logs = caller_vectors[cells.callers], np.log(cells.values, dtype=np.float32)
        places, whitening = _coordinates(data.services.positions), _whitening(services)
        bias = vectors @ callers.mean(axis=0)
        return cls(
            factors,
            services.mean(axis=0),
            np.column_stack([bias, factors.precisions, places, directions(*places.T)]),
            vectors @ _whitening(callers),
            np.array([_renumbered(data.services.groups[:, column]) for column in _PEERS]),
            whitening,
            starts,
            (witnesses @ whitening).T.copy(),
            logs,
            logs - np.einsum("ij,ij->i", witnesses, vectors[cells.services]),
            StandIns.build(data),
        )

    def viewpoint(self, caller: CallerRow) -> Viewpoint:
        services, logs = caller.services, np.log(caller.values, dtype=np.float32)
        vector, steadiness = self.factors.place(caller.groups, services, logs)
        if not len(services):
            services, logs = self.stand_ins.cells(caller.groups)
        order = logs.argsort()[:: 1 + len(logs) // MOST_OWN]
        services, logs = services[order], logs[order]
        residuals = logs - self.factors.services[services] @ vector
        coordinates = _coordinates(caller.position)
        details = (
            self.typical_service @ vector,
            steadiness,
            len(caller.services),
            *coordinates,
        )
        return Viewpoint(
            caller.groups,
            vector.astype(np.float32),
            (vector @ self.caller_whitening).astype(np.float32),
            directions(*coordinates),
            np.array(details, np.float32),
            logs[[0, len(logs) // 2, -1]] if len(logs) else np.full(3, np.nan, np.float32),
            services,
            logs,
            residuals.astype(np.float32),
            self.service_points.take(services, axis=0).T.copy(),
            self.service_peers.take(services, axis=1),
        )

    def rough(self, view: Viewpoint) -> Array:
        """A cheap estimate for every service, for a shortlist.

        Most of what the trees add to the factor model is how its peers have surprised this caller.
        """
        estimates = self.factors.services @ view.vector
        for codes, share in zip(self.service_peers[1:], _PEER_SHARES, strict=True):
            own, size = codes[view.services], len(codes) + 1
            surprises = np.bincount(own, view.residuals, size) / (np.bincount(own, None, size) + 1)
            surprises[NO_PEERS] = 0
            estimates += (share * surprises).astype(np.float32).take(codes)
        return estimates

    def likeliest(self, view: Viewpoint, services: Array) -> Array:
        """For each service, the caller's log value of the most similar one that they measured."""
        # In blocks, since BLAS would wake its threads for one large product.
        blocks = np.resize(services, (-(-len(services) // _BLOCK), _BLOCK))
        closeness = self.service_points.take(blocks, axis=0) @ view.points
        closeness -= np.einsum("ij,ij->j", view.points, view.points) / 2
        return view.logs[closeness.argmax(axis=2).ravel()[: len(services)]]

    def features(self, nearby: Nearby, view: Viewpoint, services: Array) -> Array:
        """A row for each service. Column 0 is the factor model's answer, which trees correct."""
        tables = nearby.keys, nearby.starts, nearby.figures
        return describe(np.array(services, int), *self._arrays, tables, *view.arrays)

    @cached_property
    def _arrays(self) -> tuple[tuple[Array, ...], ...]:
        return (
            (self.factors.services, self.service_details, self.service_points, self.service_peers),
            (self.witness_starts, self.witness_points, self.witness_logs, self.witness_residuals),
        )
