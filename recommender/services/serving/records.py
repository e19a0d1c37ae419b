"""How often and how lately a service was called, and how many of the calls succeeded."""

from datetime import UTC, datetime
from functools import lru_cache

import numpy as np

from recommender.services.engine.availability import SHARE_DIGITS
from recommender.services.engine.history import PairSummaries
from recommender.services.serving.service_index import ServiceIndex
from recsite.ml.bundles import Array

# Availability, samples and time: of a caller's own calls or, if they made none, of everybody's.
Record = tuple[float | None, int, datetime | None]


def records(
    catalogue: ServiceIndex, groups: Array, own: PairSummaries, services: list[int]
) -> list[Record]:
    figures = catalogue.trained.availability.records(groups, own, np.array(services, int))
    shares, samples, times = figures.T.tolist()
    if 0 in samples:
        for row, service in enumerate(services):
            if not samples[row]:
                shares[row], samples[row], times[row] = _fresh_record(catalogue, service)
    return list(zip(shares, map(int, samples), map(_moment, times), strict=True))


def _fresh_record(catalogue: ServiceIndex, service: int) -> tuple[float | None, int, float | None]:
    """For a service that nobody had called when the snapshot was made."""
    if not (calls := catalogue.recent_pairs(service)):
        return None, 0, None
    share = sum(each.pairs.availability[each.row] for each in calls) / len(calls)
    samples = sum(each.pairs.samples[each.row] for each in calls)
    newest = max(each.pairs.last_measured[each.row] for each in calls)
    return round(float(share), SHARE_DIGITS), samples, newest


# A service's last call is the same in every answer, and making a datetime is slow.
@lru_cache(10_000)
def _moment(time: float | None) -> datetime | None:
    return None if time is None else datetime.fromtimestamp(time, UTC)
