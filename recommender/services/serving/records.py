"""How often and how lately a service was called, and how many of the calls succeeded."""

from datetime import UTC, datetime
from functools import lru_cache

import numpy as np

from recommender.services.engine.history import PairSummaries
from recommender.services.serving.service_index import ServiceIndex
from recsite.ml.bundles import Array

# Availability, samples and time: of a caller's own calls or, if they made none, of everybody's.
Record = tuple[float | None, int, datetime | None]


def records(
    catalogue: ServiceIndex, groups: Array, own: PairSummaries, services: list[int]
) -> list[Record]:
    figures = catalogue.trained.availability.records(groups, own, np.array(services, int))
    return [
        _record(share, samples, time) if samples else _fresh_record(catalogue, service)
        for service, (share, samples, time) in zip(services, figures.tolist(), strict=True)
    ]


def _fresh_record(catalogue: ServiceIndex, service: int) -> Record:
    """For a service that nobody had called when the snapshot was made."""
    if not (calls := catalogue.recent_pairs(service)):
        return None, 0, None
    share = sum(each.pairs.availability[each.row] for each in calls) / len(calls)
    samples = sum(each.pairs.samples[each.row] for each in calls)
    return _record(share, samples, max(each.pairs.last_measured[each.row] for each in calls))


def _record(share: float, samples: float, time: float) -> Record:
    return rounded_share(share), int(samples), _moment(time)


def rounded_share(share: float) -> float:
    return round(share * 10_000) / 10_000


# A service's last call is the same in every answer, and making a datetime is slow.
@lru_cache(10_000)
def _moment(time: float) -> datetime:
    return datetime.fromtimestamp(time, UTC)
