"""RegionKNN's kernels. They take `Centres`, the caller's region, and each region's weight."""

import numpy as np
from numba import njit

from recommender.services.engine.stored import Array

_ROUNDING = 1e-12


@njit(cache=True, nogil=True)
def predict(
    starts: Array,
    regions: Array,
    centres: Array,
    sensitive: Array,
    means: Array,
    home: int,
    weights: Array,
    k: int,
    repaired: bool,
    services: Array,
) -> Array:
    predictions = np.full(len(services), np.nan)
    chosen = np.empty(k, np.int64)
    for i, service in enumerate(services):
        # The k most similar regions that have the service, kept in order of rising value.
        own, count, weakest = -1, 0, 0
        for cell in range(starts[service], starts[service + 1]):
            weight = weights[regions[cell]]
            if regions[cell] == home:
                own = cell
            elif weight > 0 and (count < k or weight > weights[regions[chosen[weakest]]]):
                if count == k:
                    count -= 1
                    for j in range(weakest, count):
                        chosen[j] = chosen[j + 1]
                chosen[count] = cell
                count += 1
                if count == k:
                    weakest = 0
                    for j in range(k):
                        if weights[regions[chosen[j]]] < weights[regions[chosen[weakest]]]:
                            weakest = j
        total = 0.0
        for j in range(count):
            total += weights[regions[chosen[j]]]

        if own >= 0 and (sensitive[own] or count == 0 or repaired):
            predictions[i] = centres[own]
        elif count and repaired:
            below = 0.0
            for j in range(count):
                below += weights[regions[chosen[j]]]
                if below >= total / 2:
                    predictions[i] = centres[chosen[j]]
                    break
        elif count:
            weighted = 0.0
            for j in range(count):
                region = regions[chosen[j]]
                base = means[region] if own >= 0 else 0.0
                weighted += weights[region] * (centres[chosen[j]] - base)
            # A deviation can outweigh the centre, and no call takes less than no time.
            value = weighted / total + (centres[own] if own >= 0 else 0.0)
            predictions[i] = value if value > 0 else centres[starts[service]]
    return predictions


@njit(cache=True, nogil=True)
def walk(
    starts: Array,
    regions: Array,
    centres: Array,
    sensitive: Array,
    means: Array,
    home: int,
    weights: Array,
    k: int,
    steps: Array,
    values: Array,
    sign: int,
    services: Array,
    wanted: int,
) -> tuple[Array, Array]:
    """The best services under the repaired formula, whose predictions are all among the steps.

    Steps are taken best first. A weighted median is at a cell only if the cells up to it weigh as
    much as any of those beyond that fit among the k. That soon fails, so few are predicted.
    """
    allowed = np.zeros(len(starts), np.bool_)
    for service in services:
        allowed[service] = True
    found, predictions, count = np.empty(wanted, np.int64), np.empty(wanted), 0
    for step in range(len(steps)):
        service, cell = steps[step, 0], steps[step, 1]
        best, end = starts[service], starts[service + 1]
        if sign < 0:
            best, end = end - 1, best - 1
        # A service's own median is the answer only if it has no neighbour at all.
        lead, room, beyond = 0.0, k, best
        if cell >= 0:
            beyond = cell + sign
            room = 0 if regions[cell] == home else k - (beyond - best) * sign
            while best != beyond:
                lead += max(weights[regions[best]], 0.0)
                best += sign
        while room > 0 and lead > -_ROUNDING and beyond != end:
            weight = weights[regions[beyond]]
            lead -= max(weight, 0.0)
            room -= weight > 0
            beyond += sign
        if lead > -_ROUNDING and allowed[service]:
            found[count] = service
            repaired, arrays = np.bool_(True), (starts, regions, centres, sensitive, means)
            value = predict(*arrays, home, weights, k, repaired, found[count : count + 1])[0]
            if value == values[step] or (cell < 0 and np.isnan(value)):
                predictions[count], allowed[service] = values[step], False
                count += 1
                if count == wanted:
                    break
    return found[:count], predictions[:count]
