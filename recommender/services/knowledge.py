"""All that a build learns, as one immutable bundle of arrays. It knows no Django."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.services.engine.availability import Availability
from recommender.services.engine.data import Data
from recommender.services.engine.grouping import find, pair_keys
from recommender.services.engine.history import Calls, Pairs
from recommender.services.engine.model import Model
from recommender.services.kinds import METRICS, SIGNS
from recommender.services.rosters import CallerRecord, Roster, ServiceRecord
from recsite.ml.bundles import Array, ArrayBundle

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Facts(ArrayBundle):
    """What was measured. Callers and services are positions in their rosters."""

    callers: Roster
    services: Roster
    calls: Calls
    pairs: Pairs
    last_call: int  # the key of the last measurement that is included

    @classmethod
    def gather(
        cls,
        callers: Sequence[CallerRecord],
        services: Sequence[ServiceRecord],
        calls: Calls,
        last_call: int = 0,
    ) -> Self:
        """`calls` name callers and services by key. Those of absent ones are dropped."""
        caller_roster, service_roster = (
            Roster.build(sorted(callers)),
            Roster.build(sorted(services)),
        )
        rows = find(caller_roster.keys, calls.callers).astype(np.int32)
        columns = find(service_roster.keys, calls.services).astype(np.int32)
        calls = Calls(rows, columns, calls.times, calls.ok, calls.values)
        calls = calls[(rows >= 0) & (columns >= 0)]
        samples = np.unique(pair_keys(calls.callers, calls.services), return_counts=True)[1]
        calls = calls.remembered()
        return cls(caller_roster, service_roster, calls, Pairs.summarise(calls, samples), last_call)

    def data(self, metric: str) -> Data:
        cells = self.pairs.cells(METRICS.index(metric))
        return Data(cells, self.callers.places, self.services.places, SIGNS[metric])


@dataclass(frozen=True)
class Knowledge(ArrayBundle):
    facts: Facts
    availability: Availability
    jitters: Array  # by metric
    response_time: Model | None
    throughput: Model | None

    @classmethod
    def learn(cls, facts: Facts, fit: Callable[[str, Data], Model]) -> Self:
        """`fit` is given each metric that has measurements."""
        availability = Availability.build(facts.pairs, facts.callers.places, len(facts.services))
        jitters = np.array([facts.calls.jitter(column) for column in range(len(METRICS))])
        data = {metric: facts.data(metric) for metric in METRICS}
        models = [fit(metric, some) if len(some.cells) else None for metric, some in data.items()]
        return cls(facts, availability, jitters, *models)

    def model(self, metric: str) -> Model | None:
        return getattr(self, metric)
