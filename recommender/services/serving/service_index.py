"""The services as they are now: those of the snapshot, and what has changed since."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from recommender.services.constants import METRICS, SIGNS
from recommender.services.engine.geography import globe
from recommender.services.engine.history import LATEST, VALUE, PairSummaries
from recommender.services.serving.candidates import CATEGORY, Measured
from recommender.services.serving.entity_index import NOWHERE, ServiceRecord
from recommender.services.serving.trained import TrainedModel
from recsite.ml.bundles import Array


class RecentPair(NamedTuple):
    """A row of a caller's pairs that has calls since the snapshot."""

    pairs: PairSummaries
    row: int
    position: Array  # the caller's


class ServiceIndex:
    """A service added since the snapshot takes the next index. A deleted one's index is retired."""

    def __init__(self, trained: TrainedModel) -> None:
        entities = trained.dataset.services
        self.trained = trained
        self.ids = list(entities.ids)
        self.indices = dict(entities.indices)
        self.keys = entities.keys.tolist()
        self.attributes = entities.attributes()
        self.positions = list(map(_if_known, entities.places.positions.tolist()))
        # By service and caller.
        self._recent: defaultdict[int, dict[str, RecentPair]] = defaultdict(dict)
        self._metrics: dict[str, Measured] = {}
        self._categories: dict[str, list[int]] = {}

    def key_of(self, service: str) -> int | None:
        index = self.indices.get(service)
        return None if index is None else self.keys[index]

    def set(self, record: ServiceRecord) -> None:
        if self.key_of(record.id) != record.key:
            self.ids.append(record.id)
            self.keys.append(record.key)
            self.attributes.append([])
            self.positions.append(None)
            # Last, since `key_of` is called without the model's lock.
            self.indices[record.id] = len(self.ids) - 1
        index = self.indices[record.id]
        position = _if_known(self.trained.dataset.services.position(record.location).tolist())
        if (self.attributes[index], self.positions[index]) != (record.attributes, position):
            self.attributes[index], self.positions[index] = record.attributes, position
            self._categories.clear()
            self._metrics.clear()

    def remove(self, service: str) -> None:
        if self.indices.pop(service, None) is not None:
            self._categories.clear()
            self._metrics.clear()

    def categories(self) -> dict[str, list[int]]:
        if not self._categories:
            for service in self.indices.values():
                self._categories.setdefault(self.attributes[service][CATEGORY], []).append(service)
        return self._categories

    def points(self, services: list[int]) -> Array:
        positions = [self.positions[service] or NOWHERE for service in services]
        return globe.points(np.array(positions, np.float32).reshape(-1, 3))

    def note_calls(
        self, caller: str, services: list[int], pairs: PairSummaries, position: Array
    ) -> None:
        """Record a caller's new pairs with these services."""
        for service in services:
            row = int(pairs.services.searchsorted(service))
            self._recent[service][caller] = RecentPair(pairs, row, position)
            for metric, measured in list(self._metrics.items()):
                is_new = service >= len(measured.medians) or np.isnan(measured.medians[service])
                if is_new and not np.isnan(pairs.figures[row, METRICS.index(metric), VALUE]):
                    del self._metrics[metric]

    def forget_calls(self, caller: str, services: list[int]) -> None:
        for service in services:
            self._recent[service].pop(caller, None)
            self._metrics.clear()

    def recent_pairs(self, service: int) -> list[RecentPair]:
        return list(self._recent.get(service, {}).values())

    def recent_values(self, service: int, metric: str) -> tuple[Array, Array]:
        """For each caller who has a new value: it and their latest call, and their position."""
        column, recent = METRICS.index(metric), self.recent_pairs(service)
        rows = [each.pairs.figures[each.row, column] for each in recent]
        values = np.array([(row[VALUE], row[LATEST]) for row in rows]).reshape(-1, 2)
        positions = np.array([each.position for each in recent]).reshape(-1, 3)
        has_value = ~np.isnan(values[:, 0])
        return values[has_value], positions[has_value]

    def measured(self, metric: str) -> Measured:
        if metric not in self._metrics:
            medians = np.full(len(self.ids), np.nan)
            if model := self.trained.model(metric):
                medians[: len(model.regionknn.medians)] = model.regionknn.medians
            learned = ~np.isnan(medians)
            for service in self._recent:
                if not learned[service] and len(values := self.recent_values(service, metric)[0]):
                    medians[service] = np.median(values[:, 0])
            self._metrics[metric] = Measured(self, SIGNS[metric], medians, learned)
        return self._metrics[metric]


def _if_known(position: list[float]) -> list[float] | None:
    return None if np.isnan(position[0]) else position
