"""RegionKNN's kernels. They take `Centres`, the caller's region, and each region's weight."""

import numpy as np

from recommender.services.engine.grouping import ranks
from recommender.services.engine.regionknn.regions import Centres
from recsite.ml.bundles import Array
from recsite.ml.kernels import compiled, kernel

# The columns of a step: a cell of the centres, its position in its service's row from the best,
# and the regions of the next few cells. A service's overall median is a step with region -1.
SERVICE, REGION, POSITION, FIRST_BEYOND = range(4)
BEYOND = 6
_ROUNDING = 1e-12


@kernel
def predict(
    starts: Array,
    regions: Array,
    centres: Array,
    sensitive: Array,
    means: Array,
    home: int,
    weights: Array,
    chosen: Array,
    repaired: bool,
    services: Array,
    predictions: Array,
) -> None:
    """`chosen` is room for the cells of k regions. Where none has a service, it gets NaN."""
    k = len(chosen)
    for i in range(len(services)):
        service, predictions[i] = services[i], np.nan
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


@compiled
def walk(
    starts: Array,
    regions: Array,
    centres: Array,
    sensitive: Array,
    means: Array,
    home: int,
    weights: Array,
    k: int,
    repaired: bool,
    steps: Array,
    values: Array,
    sign: int,
    services: Array,
    wanted: int,
) -> tuple[Array, Array]:
    """The best services under the repaired formula, whose predictions are all among the steps.

    Steps are taken best first. A weighted median is at a cell only if the cells up to it weigh as
    much as any of those beyond that fit among the k. Few pass, so few are predicted.
    """
    allowed = np.zeros(len(starts), np.bool_)
    leads, predicted = np.zeros(len(starts)), np.zeros(len(starts))
    for service in services:
        allowed[service] = True
    # The last vote is that of no region, for the steps that have none.
    votes = np.zeros(len(weights) + 1)
    for region in range(len(weights)):
        votes[region] = 0.0 if region == home else max(weights[region], 0.0)
    found, predictions, count = np.empty(wanted, np.int64), np.empty(wanted), 0
    arrays, chosen = (starts, regions, centres, sensitive, means), np.empty(k, np.int64)
    for step in range(len(steps)):
        service, region = steps[step, SERVICE], steps[step, REGION]
        leads[service] += votes[region]
        beyond, room = 0.0, k - 1 - steps[step, POSITION]
        for i in range(BEYOND):
            beyond += votes[steps[step, FIRST_BEYOND + i]] * (i < room)
        is_possible = leads[service] == 0 if region == -1 else leads[service] + _ROUNDING > beyond
        if (is_possible or region == home != -1) and allowed[service]:
            if predicted[service] == 0:
                found[count] = service
                asked, answer = found[count : count + 1], predicted[service : service + 1]
                predict(*arrays, home, weights, chosen, repaired, asked, answer)
            if predicted[service] == values[step] or (
                region == -1 and np.isnan(predicted[service])
            ):
                found[count], predictions[count], allowed[service] = service, values[step], False
                count += 1
                if count == wanted:
                    break
    return found[:count], predictions[:count]


def steps_of(centres: Centres, medians: Array, sign: int) -> tuple[Array, Array]:
    """Every value that the repaired formula can predict, best first: the steps, and the values."""
    cells = np.arange(len(centres.values))[::sign]
    services, regions = centres.services(cells), centres.regions[cells]
    measured = np.flatnonzero(~np.isnan(medians))
    steps = np.full((len(cells) + len(measured), FIRST_BEYOND + BEYOND), -1, np.int32)
    steps[:, SERVICE] = np.r_[services, measured]
    steps[: len(cells), REGION], steps[: len(cells), POSITION] = regions, ranks(services)
    for gap in range(1, BEYOND + 1):
        rows = np.flatnonzero(services[gap:] == services[:-gap])
        steps[rows, FIRST_BEYOND + gap - 1] = regions[rows + gap]
    values = np.r_[centres.values[cells], medians[measured]]
    order = np.lexsort((steps[:, SERVICE], sign * values))
    return steps[order], values[order]
