"""All that a build learns, as one immutable bundle of arrays. It knows no Django."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from recommender.services.constants import METRICS, RESPONSE_TIME, SIGNS
from recommender.services.engine.availability import Availability
from recommender.services.engine.data import MetricData
from recommender.services.engine.geography.method import Geography
from recommender.services.engine.grouping import find
from recommender.services.engine.history import Calls, PairSummaries, extended
from recommender.services.engine.model import MetricModel
from recommender.services.serving.countries import Countries, world
from recommender.services.serving.entity_index import CallerRecord, EntityIndex, ServiceRecord
from recsite.ml.bundles import Array, ArrayBundle

FORMAT_VERSION = 5


@dataclass(frozen=True)
class DataSet(ArrayBundle):
    """What was measured. Callers and services are positions in their entity indexes."""

    callers: EntityIndex
    services: EntityIndex
    calls: Calls
    pairs: PairSummaries
    last_call: int  # the key of the last measurement that is included

    @classmethod
    def gather(
        cls,
        callers: Sequence[CallerRecord],
        services: Sequence[ServiceRecord],
        calls: Calls,
        last_call: int = 0,
        earlier: DataSet | None = None,
        countries: Countries | None = None,
    ) -> Self:
        """`calls` follow those of `earlier`, and name callers and services by key.

        The calls of absent callers and services are dropped.
        """
        countries = earlier.callers.countries if earlier else countries
        countries = countries or (world() if callers or services else None)
        caller_index = EntityIndex.build(sorted(callers), countries)
        service_index = EntityIndex.build(sorted(services), countries)

        def renumbered[Table: (Calls, PairSummaries)](
            table: Table, caller_keys: Array, service_keys: Array
        ) -> Table:
            rows = find(caller_index.keys, caller_keys).astype(np.int32)
            columns = find(service_index.keys, service_keys).astype(np.int32)
            return replace(table, callers=rows, services=columns)[(rows >= 0) & (columns >= 0)]

        history, pairs = calls[:0], PairSummaries.summarise(calls[:0], np.empty(0, int))
        if earlier:
            history = renumbered(earlier.calls, *earlier.keys_of(earlier.calls))
            pairs = renumbered(earlier.pairs, *earlier.keys_of(earlier.pairs))
        calls = renumbered(calls, calls.callers, calls.services)
        return cls(caller_index, service_index, *extended(history, pairs, calls), last_call)

    def keys_of(self, table: Calls | PairSummaries) -> tuple[Array, Array]:
        """Those of each row's caller and service."""
        return self.callers.keys[table.callers], self.services.keys[table.services]

    def lacks_any_of(self, earlier: DataSet) -> bool:
        """Whether a caller or service that had a call has been erased since."""
        both = zip(earlier.keys_of(earlier.pairs), (self.callers, self.services), strict=True)
        return any((find(index.keys, keys) < 0).any() for keys, index in both)

    def data(self, metric: str) -> MetricData:
        cells = self.pairs.cells(METRICS.index(metric))
        return MetricData(cells, self.callers.places, self.services.places, SIGNS[metric])


@dataclass(frozen=True)
class TrainedModel(ArrayBundle):
    dataset: DataSet
    availability: Availability
    jitters: Array  # by metric
    newest: Array  # by metric and service, as `PairSummaries.newest` gives them
    response_time: MetricModel | None
    throughput: MetricModel | None

    @classmethod
    def learn(cls, dataset: DataSet, fit: Callable[[str, MetricData], MetricModel]) -> Self:
        """`fit` is given each metric that has measurements."""
        availability = Availability.build(
            dataset.pairs, dataset.callers.places, len(dataset.services)
        )
        jitters = np.array([dataset.calls.jitter(column) for column in range(len(METRICS))])
        data = {metric: dataset.data(metric) for metric in METRICS}
        models = [fit(metric, some) if len(some.cells) else None for metric, some in data.items()]
        newest = dataset.pairs.newest(len(dataset.services))
        return cls(dataset, availability, jitters, newest, *models)

    def model(self, metric: str) -> MetricModel | None:
        return getattr(self, metric)

    def geography(self, metric: str) -> Geography | None:
        """Distance says something of response times even before any is measured."""
        if model := self.model(metric):
            return model.simple.geography
        return _before_any_call() if metric == RESPONSE_TIME else None


_before_any_call = cache(Geography.before_any_call)
