"""What the trees are told about a caller and a service. Values are logarithms throughout."""

import numpy as np

from recommender.services.engine.nearby import COUNT, LEVELS, row_of
from recsite.ml.bundles import Array
from recsite.ml.kernels import kernel, step
from recsite.ml.simd import address, prefetch

MISSING = -99.0  # below every real feature, so trees need no rule of their own for it
NO_PEERS = 0
# These bound the work for one row, however much has been measured. They are powers of two.
MOST_WITNESSES, MOST_OWN = 128, 512
_LIKE_CALLERS, _LIKE_SERVICES = 3, 7
_WIDEST_LEVELS = 3
_KEYS_FETCHED = 128

# Where each group of columns starts. Column 0 is the factor model's answer, which trees correct.
_SERVICE, _CALLER, _SEEN = 3, 8, 16
_COUNTS = _SEEN + COUNT * len(LEVELS)
_OF_LIKE_CALLERS = _COUNTS + _WIDEST_LEVELS
_OF_LIKE_SERVICES = _OF_LIKE_CALLERS + 7
_OF_PEERS, _PEER_FEATURES = _OF_LIKE_SERVICES + 7, 4
FEATURES = _OF_PEERS + 3 * _PEER_FEATURES


@step
def _plain(row: Array, service: Array, on_globe: Array, details: Array, extremes: Array) -> None:
    row[1] = row[0] - service[0]
    row[2] = row[1] - details[0]
    for i in range(4):
        row[_SERVICE + i] = service[i]
    row[_SERVICE + 4] = 0
    for i in range(3):
        row[_SERVICE + 4] += service[4 + i] * on_globe[i]
        row[_CALLER + len(details) + i] = extremes[i] - row[0]
    for i in range(len(details)):
        row[_CALLER + i] = details[i]


@step
def _seen(row: Array, nearby: tuple[Array, ...], service: int, codes: Array) -> None:
    """What each group around the caller saw of the service."""
    keys, starts, figures = nearby
    for level in range(len(codes)):
        at = row_of(keys, starts, service, codes[level])
        if at >= 0:
            for figure in range(COUNT):
                row[_SEEN + COUNT * level + figure] = np.log(figures[at, figure]) - row[0]
            if level >= len(codes) - _WIDEST_LEVELS:
                row[_COUNTS + level - (len(codes) - _WIDEST_LEVELS)] = figures[at, COUNT]


@step
def _find_nearest(points: Array, start: int, query: Array, distances: Array, nearest: Array) -> int:
    """Of as many points (dimensions, cells) as `distances` holds. Returns how many were kept."""
    size = len(distances)
    for i in range(size):
        distances[i] = 0
    for dimension in range(len(points)):
        along, ours = points[dimension, start : start + size], query[dimension]
        for i in range(size):
            distances[i] += (along[i] - ours) * (along[i] - ours)
    # Floats of one sign order as their bits do. With its position in the lowest bits, the next
    # nearest is a plain minimum, which is several times as quick as a search that branches.
    bits, count, floor = distances.view(np.uint32), min(size, len(nearest)), np.uint32(0)
    for i in range(size):
        bits[i] = bits[i] & ~(MOST_OWN - 1) | i
    for rank in range(count):
        least = np.uint32(-1)
        for i in range(size):
            least = min(least, np.uint32(bits[i] - floor))
        nearest[rank], floor = (floor + least) & (MOST_OWN - 1), np.uint32(floor + least + 1)
    return count


@step
def _describe_nearest(
    out: Array, base: float, logs: Array, residuals: Array, distances: Array, nearest: Array
) -> None:
    if not len(nearest):
        return
    total = mean = residual = 0.0
    lowest = highest = median = logs[nearest[0]]
    for at in nearest:
        value, weight = logs[at], 1 / (distances[at] + 0.01)
        total += weight
        mean += weight * value
        residual += weight * residuals[at]
        lowest, highest = min(lowest, value), max(highest, value)
        smaller = 0
        for other in nearest:
            smaller += logs[other] < value
        if smaller == (len(nearest) - 1) // 2:
            median = value
    out[0], out[1] = logs[nearest[0]] - base, lowest - base
    out[2], out[3] = median - base, highest - base
    out[4], out[5], out[6] = mean / total - base, residual / total, distances[nearest[0]]


@step
def _peers(
    out: Array, base: float, code: int, codes: Array, logs: Array, residuals: Array, found: Array
) -> None:
    """Describe the caller's cells, given by rising value, that share a group with the service."""
    count = 0
    for i in range(len(codes)):
        count += codes[i] == code
    if not count or code == NO_PEERS:
        return
    count, residual = 0, 0.0
    for i in range(len(codes)):
        found[count] = i
        count += codes[i] == code
    for i in range(count):
        residual += residuals[found[i]]
    out[0] = (logs[found[count // 2]] + logs[found[(count - 1) // 2]]) / 2 - base
    out[1], out[2] = logs[found[0]] - base, logs[found[count - 1]] - base
    out[3] = residual / (count + 1)


@step
def _fetch_ahead(
    service: int,
    of_services: tuple[Array, ...],
    witnesses: tuple[Array, ...],
    nearby: tuple[Array, ...],
) -> None:
    """A service's figures lie in some fifty cache lines, which would else be waited for in turn."""
    vectors, details, points, _ = of_services
    starts, their_points, their_logs, their_residuals = witnesses
    keys, key_starts, _ = nearby
    prefetch(address(vectors[service], 0))
    prefetch(address(details[service], 0))
    prefetch(address(points[service], 0))
    for cell in starts[service], starts[service + 1] - 1:
        prefetch(address(their_logs, cell))
        prefetch(address(their_residuals, cell))
        for dimension in range(len(their_points)):
            prefetch(address(their_points[dimension], cell))
    if service + 1 < len(key_starts):
        first = key_starts[service]
        for key in range(first, min(key_starts[service + 1], first + _KEYS_FETCHED), 8):
            prefetch(address(keys, key))


def describe(services: Array, *arrays: tuple[Array, ...]) -> Array:
    """A row for each service. `Evidence` and `Viewpoint` say what the arrays hold."""
    rows = np.empty((len(services), FEATURES), np.float32)
    scratch, found = np.empty(MOST_OWN, np.float32), np.empty(MOST_OWN + 1, np.int64)
    _describe(services, *arrays, scratch, found, rows)
    return rows


@kernel
def _describe(
    services: Array,
    of_services: tuple[Array, ...],
    witnesses: tuple[Array, ...],
    nearby: tuple[Array, ...],
    caller: tuple[Array, ...],
    own: tuple[Array, ...],
    scratch: Array,
    found: Array,
    rows: Array,
) -> None:
    vectors, details, points, peers = of_services
    starts, their_points, their_logs, their_residuals = witnesses
    codes, vector, point, on_globe, about_caller, extremes = caller
    own_points, own_logs, own_residuals, own_peers = own
    for at in range(len(services)):
        _fetch_ahead(services[min(at + 1, len(services) - 1)], of_services, witnesses, nearby)
        service, row, base = services[at], rows[at], 0.0
        for i in range(len(vector)):
            base += vectors[service, i] * vector[i]
        for i in range(FEATURES):
            row[i] = MISSING
        row[0] = base
        _plain(row, details[service], on_globe, about_caller, extremes)
        _seen(row, nearby, service, codes)

        first, stop = starts[service], starts[service + 1]
        distances = scratch[: stop - first]
        count = _find_nearest(their_points, first, point, distances, found[:_LIKE_CALLERS])
        cells = their_logs[first:stop], their_residuals[first:stop]
        _describe_nearest(row[_OF_LIKE_CALLERS:], base, *cells, distances, found[:count])

        distances, nearest = scratch[: len(own_logs)], found[:_LIKE_SERVICES]
        count = _find_nearest(own_points, np.int64(0), points[service], distances, nearest)
        cells = own_logs, own_residuals
        _describe_nearest(row[_OF_LIKE_SERVICES:], base, *cells, distances, found[:count])

        for kind in range(len(peers)):
            out = row[_OF_PEERS + kind * _PEER_FEATURES :]
            _peers(out, base, peers[kind, service], own_peers[kind], *cells, found)
        for i in range(_SEEN):
            row[i] = row[i] if row[i] >= MISSING else MISSING
