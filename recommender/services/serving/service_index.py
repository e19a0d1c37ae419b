"""The services as they are now: those of the snapshot, and what has changed since."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recommender.services.constants import METRICS, SIGNS
from recommender.services.engine.history import LATEST, VALUE, PairSummaries
from recommender.services.serving.entity_index import ServiceRecord
from recommender.services.serving.trained import TrainedModel
from recsite.ml.bundles import Array

CATEGORY, HOST, PROVIDER = range(3)


class Proxy(NamedTuple):
    """A measured service that stands for one that nobody has measured."""

    service: int
    basis: str
    widening: Array  # factors for prediction, low and high, from how far its peers differ


class Candidates(NamedTuple):
    members: set[int]
    learned: Array  # those that the snapshot's model can score, and the proxies among them
    fresh: list[int]  # the same, for those measured only since
    scored: Array  # whether each service is in one of the two
    followers: dict[int, list[int]]  # by proxy


class ServiceIndex:
    """A service added since the snapshot takes the next index. A deleted one's index is retired."""

    def __init__(self, trained: TrainedModel) -> None:
        entities = trained.dataset.services
        self.trained = trained
        self.ids = list(entities.ids)
        self.indices = dict(entities.indices)
        self.keys = entities.keys.tolist()
        self.attributes = entities.attributes()
        # By service and caller: the pairs that have calls since the snapshot.
        self._recent: defaultdict[int, dict[str, tuple[PairSummaries, int]]] = defaultdict(dict)
        self._metrics: dict[str, Measured] = {}
        self._categories: dict[str, list[int]] = {}

    def key_of(self, service: str) -> int | None:
        return self.keys[self.indices[service]] if service in self.indices else None

    def set(self, record: ServiceRecord) -> None:
        if self.key_of(record.id) != record.key:
            self.indices[record.id] = len(self.ids)
            self.ids.append(record.id)
            self.keys.append(record.key)
            self.attributes.append([])
        index = self.indices[record.id]
        if self.attributes[index] != record.attributes:
            self.attributes[index] = record.attributes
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

    def note_calls(self, caller: str, services: list[int], pairs: PairSummaries | None) -> None:
        """Record a caller's new pairs with these services or, with no pairs, forget them."""
        for service in services:
            if pairs is None:
                self._recent[service].pop(caller, None)
                self._metrics.clear()
                continue
            row = int(pairs.services.searchsorted(service))
            self._recent[service][caller] = pairs, row
            for metric, measured in list(self._metrics.items()):
                is_new = service >= len(measured.medians) or np.isnan(measured.medians[service])
                if is_new and not np.isnan(pairs.figures[row, METRICS.index(metric), VALUE]):
                    del self._metrics[metric]

    def recent_pairs(self, service: int) -> list[tuple[PairSummaries, int]]:
        return list(self._recent.get(service, {}).values())

    def recent_values(self, service: int, metric: str) -> Array:
        """(callers, 2): the value and the latest call of each caller who has a new one."""
        column = METRICS.index(metric)
        rows = [pairs.figures[row, column] for pairs, row in self.recent_pairs(service)]
        values = np.array([(row[VALUE], row[LATEST]) for row in rows]).reshape(-1, 2)
        return values[~np.isnan(values[:, 0])]

    def measured(self, metric: str) -> "Measured":
        if metric not in self._metrics:
            self._metrics[metric] = Measured(self, metric, list(self._recent))
        return self._metrics[metric]


class Measured:
    """Which services have a figure for one metric, and which stand for those that have none."""

    def __init__(self, catalogue: ServiceIndex, metric: str, recent: list[int]) -> None:
        self.catalogue, self.sign = catalogue, SIGNS[metric]
        self.medians = np.full(len(catalogue.ids), np.nan)
        if model := catalogue.trained.model(metric):
            self.medians[: len(model.regionknn.medians)] = model.regionknn.medians
        self.learned = ~np.isnan(self.medians)
        for service in recent:
            if not self.learned[service] and len(
                values := catalogue.recent_values(service, metric)
            ):
                self.medians[service] = np.median(values[:, 0])
        self._candidates: dict[str | None, Candidates] = {}

    @cached_property
    def proxies(self) -> dict[int, Proxy]:
        """The middle one of a service's measured peers, so it cannot beat the best of them."""
        attributes, missing = self.catalogue.attributes, np.isnan(self.medians).tolist()
        unmeasured = [each for each in self.catalogue.indices.values() if missing[each]]
        proxies: dict[int, Proxy] = {}
        for attribute, basis in ((PROVIDER, "provider"), (HOST, "host")):
            peers: dict[str, list[int]] = {attributes[each][attribute]: [] for each in unmeasured}
            peers.pop("", None)
            for service in self.catalogue.indices.values() if peers else ():
                if not missing[service] and attributes[service][attribute] in peers:
                    peers[attributes[service][attribute]].append(service)
            chosen = {name: self._middle(some, basis) for name, some in peers.items() if some}
            proxies |= {
                each: chosen[attributes[each][attribute]]
                for each in unmeasured
                if attributes[each][attribute] in chosen
            }
        return proxies

    def candidates(self, category: str | None) -> Candidates:
        if category not in self._candidates:
            every = self.catalogue.indices.values()
            members = (
                list(every) if category is None else self.catalogue.categories().get(category, [])
            )
            scored = np.zeros(len(self.medians), bool)
            scored[members] = True
            followers = defaultdict(list)
            for service in np.flatnonzero(scored & np.isnan(self.medians)).tolist():
                if proxy := self.proxies.get(service):
                    followers[proxy.service].append(service)
            scored[list(followers)] = True
            scored &= ~np.isnan(self.medians)
            learned = np.flatnonzero(scored & self.learned)
            fresh = np.flatnonzero(scored & ~self.learned).tolist()
            found = Candidates(set(members), learned, fresh, scored, dict(followers))
            self._candidates[category] = found
        return self._candidates[category]

    def _middle(self, peers: list[int], basis: str) -> Proxy:
        medians = self.medians[peers]
        middle = np.argsort(self.sign * medians, kind="stable")[len(peers) // 2]
        widening = np.array([medians[middle], medians.min(), medians.max()]) / medians[middle]
        return Proxy(peers[middle], basis, widening)
