"""What the trees are told about a caller and a service. Values are logarithms throughout."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.services.engine.boosted.factors import Factors
from recommender.services.engine.boosted.stand_ins import StandIns
from recommender.services.engine.data import COUNTRY, HOST, PROVIDER, UNKNOWN, CallerRow, MetricData
from recommender.services.engine.geography.globe import directions
from recommender.services.engine.grouping import ranks, row_starts
from recommender.services.engine.nearby import COUNT, LEVELS, Nearby
from recsite.ml.bundles import Array, ArrayBundle
from recsite.ml.kernels import compiled

MISSING = -99.0  # below every real feature, so trees need no rule of their own for it
# These bound the work for one row, however much has been measured.
_MOST_WITNESSES = 128
_MOST_OWN = 512
_PEERS = [HOST, PROVIDER, COUNTRY]
_PEER_SHARES = [0.7, 0.25]  # of the surprise at the provider and at the country
_NO_PEERS = 0
_BLOCK = 30
_LIKE_CALLERS, _LIKE_SERVICES = 3, 7
_NEAREST_FEATURES, _PEER_FEATURES = 7, 4


@compiled(fastmath=True)
def _nearest(
    points: Array,
    logs: Array,
    residuals: Array,
    spans: Array,
    queries: Array,
    bases: Array,
    k: int,
) -> Array:
    """Describe the k cells of each span whose points (dimensions, cells) are nearest its query."""
    features = np.full((len(spans), _NEAREST_FEATURES), MISSING, np.float32)
    distances = np.empty(max(_MOST_WITNESSES, _MOST_OWN), np.float32)
    nearest = np.empty(k + 1, np.int64)
    for row in range(len(spans)):
        start, size = spans[row, 0], spans[row, 1] - spans[row, 0]
        distances[:size] = 0
        for dimension in range(len(points)):
            along, query = points[dimension, start : start + size], queries[row, dimension]
            for i in range(size):
                distances[i] += (along[i] - query) ** 2
        count, furthest = 0, np.float32(1e30)
        for i in range(size):
            if distances[i] < furthest:
                slot = count
                while slot and distances[nearest[slot - 1]] > distances[i]:
                    nearest[slot] = nearest[slot - 1]
                    slot -= 1
                nearest[slot], count = i, min(count + 1, k)
                if count == k:
                    furthest = distances[nearest[k - 1]]
        if not count:
            continue
        total = mean = residual = 0.0
        lowest = highest = median = logs[start + nearest[0]]
        for j in range(count):
            value, weight = logs[start + nearest[j]], 1 / (distances[nearest[j]] + 0.01)
            total += weight
            mean += weight * value
            residual += weight * residuals[start + nearest[j]]
            lowest, highest = min(lowest, value), max(highest, value)
            smaller = 0
            for i in range(count):
                smaller += logs[start + nearest[i]] < value
            if smaller == (count - 1) // 2:
                median = value
        features[row, 0] = logs[start + nearest[0]] - bases[row]
        features[row, 1] = lowest - bases[row]
        features[row, 2] = median - bases[row]
        features[row, 3] = highest - bases[row]
        features[row, 4] = mean / total - bases[row]
        features[row, 5] = residual / total
        features[row, 6] = distances[nearest[0]]
    return features


@compiled
def _peers(own_groups: Array, logs: Array, residuals: Array, groups: Array, bases: Array) -> Array:
    """Describe the caller's cells, given by rising value, in each group of each service."""
    features = np.full((len(bases), len(groups) * _PEER_FEATURES), MISSING, np.float32)
    found = np.empty(len(logs) + 1, np.int64)
    for level in range(len(groups)):
        codes, at = own_groups[level], level * _PEER_FEATURES
        for row in range(len(bases)):
            code, count = groups[level, row], 0
            for i in range(len(codes)):
                count += codes[i] == code
            if count and code != _NO_PEERS:
                count, residual = 0, 0.0
                for i in range(len(codes)):
                    found[count] = i
                    count += codes[i] == code
                for i in range(count):
                    residual += residuals[found[i]]
                median = (logs[found[count // 2]] + logs[found[(count - 1) // 2]]) / 2
                features[row, at] = median - bases[row]
                features[row, at + 1] = logs[found[0]] - bases[row]
                features[row, at + 2] = logs[found[count - 1]] - bases[row]
                features[row, at + 3] = residual / (count + 1)
    return features


@compiled
def _seen(keys: Array, starts: Array, figures: Array, codes: Array, services: Array) -> Array:
    """`Nearby`'s figures for each service and group. Only the service's own keys are searched."""
    seen = np.full((len(services), len(codes), figures.shape[1]), np.nan, np.float32)
    for row, service in enumerate(services):
        for level in range(len(codes) if service + 1 < len(starts) else 0):
            key, at = np.int64(service) << 32 | codes[level], starts[service]
            size = starts[service + 1] - at
            while size > 1:
                half = size // 2
                at, size = at + half * (keys[at + half] <= key), size - half
            if size and keys[at] == key:
                for figure in range(figures.shape[1]):
                    seen[row, level, figure] = figures[at, figure]
    return seen


def _whitening(others: Array) -> Array:
    """Maps vectors to points whose distance is how differently they predict against `others`."""
    variances, axes = np.linalg.eigh(others.T @ others / len(others))
    return (axes * np.sqrt(variances.clip(0))).astype(np.float32)


def _renumbered(codes: Array) -> Array:
    """The codes as 1, 2, 3 and so on, with _NO_PEERS for the unknown."""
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
    witness_spans: Array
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
        cells = cells[ranks(cells.services) < _MOST_WITNESSES]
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
            np.column_stack([starts[:-1], starts[1:]]),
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
        order = logs.argsort()[:: 1 + len(logs) // _MOST_OWN]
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
            vector,
            vector @ self.caller_whitening,
            directions(*coordinates),
            np.array(details, np.float32),
            logs[[0, len(logs) // 2, -1]] if len(logs) else np.full(3, np.nan, np.float32),
            services,
            logs,
            residuals,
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
            surprises[_NO_PEERS] = 0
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
        count = len(services)
        bases = self.factors.services.take(services, axis=0) @ view.vector
        details = self.service_details.take(services, axis=0)
        wanted = view.groups[LEVELS], services.astype(np.int64)
        seen = _seen(nearby.keys, nearby.starts, nearby.figures, *wanted)
        base, unusual = bases[:, None], bases[:, None] - details[:, :1]
        columns = (
            base,
            unusual,
            unusual - view.details[0],
            details[:, :4],
            details[:, 4:] @ view.on_globe[:, None],
            view.details[None].repeat(count, axis=0),
            view.extremes - base,
            np.log(seen[:, :, :COUNT]).reshape(count, -1) - base,
            seen[:, -3:, COUNT],
            _nearest(
                self.witness_points,
                self.witness_logs,
                self.witness_residuals,
                self.witness_spans.take(services, axis=0),
                view.point[None].repeat(count, axis=0),
                bases,
                _LIKE_CALLERS,
            ),
            _nearest(
                view.points,
                view.logs,
                view.residuals,
                np.array([(0, len(view.logs))]).repeat(count, axis=0),
                self.service_points.take(services, axis=0),
                bases,
                _LIKE_SERVICES,
            ),
            _peers(
                view.peers,
                view.logs,
                view.residuals,
                self.service_peers.take(services, axis=1),
                bases,
            ),
        )
        return np.fmax(np.concatenate(columns, axis=1), MISSING, dtype=np.float32, order="C")
