"""`Predictor` stands between the engine and the site: it owns ids, and takes in new writes."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import NamedTuple, Self

import numpy as np

from recommender.services.constants import (
    BOOSTED,
    LEAST_AVAILABILITY,
    METRICS,
    RESPONSE_TIME,
)
from recommender.services.engine.data import UNKNOWN
from recommender.services.engine.grouping import find, pair_keys, ranks
from recommender.services.engine.history import Calls, PairSummaries, extended
from recommender.services.serving.entity_index import CallerRecord
from recommender.services.serving.health import Health, place_of, place_of_member
from recommender.services.serving.locations import Location
from recommender.services.serving.profiles import CallerProfile
from recommender.services.serving.questions import Question
from recommender.services.serving.ranking import Ranking
from recommender.services.serving.rehearsal import made_up_model
from recommender.services.serving.results import Prediction, Recommendation
from recommender.services.serving.router import Router
from recommender.services.serving.service_index import ServiceIndex
from recommender.services.serving.trained import DataSet, TrainedModel
from recommender.services.serving.verdicts import Consensus
from recsite.ml.bundles import Array

CALLERS_KEPT_READY = 1_000


class _Changed(NamedTuple):
    key: int
    profile: CallerProfile
    services: list[int]  # those called since the snapshot


class Predictor:
    def __init__(self, trained: TrainedModel) -> None:
        self.trained, self.dataset = trained, trained.dataset
        self.services = ServiceIndex(trained)
        self.health = Health(self.dataset)
        stranger = partial(_profile, self.dataset, pairs=self.dataset.pairs[:0])
        self.router = Router(self.services, self.health, stranger)
        # If so, the next snapshot cannot start from this one.
        self.holds_deleted_calls = False
        self._changed: dict[str, _Changed | None] = {}
        self._unchanged = lru_cache(CALLERS_KEPT_READY)(partial(_from_snapshot, self.dataset))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(TrainedModel.from_arrays(arrays))

    def caller(self, caller: str) -> CallerProfile | None:
        if caller in self._changed:
            changed = self._changed[caller]
            return changed.profile if changed else None
        index = self.dataset.callers.indices.get(caller)
        return None if index is None else self._unchanged(index)

    def stranger(self, location: Location) -> CallerProfile:
        """A caller of whom only the location is known."""
        return _profile(self.dataset, location, self.dataset.pairs[:0])

    def predict(
        self,
        profile: CallerProfile,
        services: Sequence[str],
        metric: str = RESPONSE_TIME,
        method: str = BOOSTED,
    ) -> list[Prediction]:
        indices = [self.services.indices.get(service, UNKNOWN) for service in services]
        return Question(self.services, profile, metric, method).predict(indices)

    def recommend(
        self,
        profile: CallerProfile,
        category: str | None = None,
        metric: str = RESPONSE_TIME,
        method: str = BOOSTED,
        min_availability: float = LEAST_AVAILABILITY,
        limit: int = 10,
    ) -> list[Recommendation]:
        """Best first."""
        ranking = self._ranking(profile, metric, method)
        return ranking.best(category and category.casefold(), min_availability, limit)

    def consensus(self, service: str) -> Consensus | None:
        """What callers say of a service, if it has failed for any."""
        index = self.services.indices.get(service, UNKNOWN)
        return self.health.consensus(index, time.time()) if index in self.health.troubled else None

    def has_measurements(self, metric: str) -> bool:
        return (
            bool(self.trained.model(metric))
            or not np.isnan(self.services.measured(metric).medians).all()
        )

    def set_callers(self, records: Sequence[CallerRecord], calls: Calls) -> None:
        """`calls` are all of theirs since the snapshot. Callers are positions in `records`."""
        dataset = self.dataset
        indices = np.array([self._index_in_snapshot(record) for record in records], np.int32)
        called = np.unique(pair_keys(calls.callers, calls.services))
        every_pair = _with_calls(dataset, indices, calls)
        is_called = find(called, pair_keys(every_pair.callers, every_pair.services)) >= 0

        for position, (record, index) in enumerate(zip(records, indices.tolist(), strict=True)):
            if (before := self._changed.get(record.id)) and before.key != record.key:
                self.remove_caller(record.id)
            rows = _rows(every_pair.callers, position)
            pairs = every_pair[rows]
            services = pairs.services[is_called[rows]].tolist()
            profile = _profile(dataset, record.location, pairs, index)
            self.health.set_caller(record.id, profile.place, pairs)
            self._changed[record.id] = _Changed(record.key, profile, services)
            self.services.note_calls(record.id, services, pairs, profile.position)

    def remove_caller(self, caller: str) -> None:
        if before := self._changed.get(caller):
            self.services.forget_calls(caller, before.services)
        self._changed[caller] = None
        self.health.remove_caller(caller)

    def still_has(self, index: int) -> bool:
        """Whether a caller of the snapshot has not been erased since."""
        caller = self.dataset.callers.ids[index]
        changed = self._changed.get(caller)
        return (
            changed.key == self.dataset.callers.keys[index]
            if changed
            else caller not in self._changed
        )

    def warm_up(self) -> None:
        """Load every kernel that a request can reach, and decode the ids.

        An empty site compiles those of every method, so that its first data finds them ready.
        """
        if not (len(self.dataset.callers) or len(self.dataset.services)):
            _rehearse()
        for model in filter(None, map(self.trained.model, METRICS)):
            model.warm_up()
        somewhere = self.stranger(Location(latitude=0, longitude=0))
        self.predict(somewhere, [""])
        self.recommend(somewhere, limit=1)
        self.caller("")

    def _ranking(self, profile: CallerProfile, metric: str, method: str) -> Ranking:
        question = Question(self.services, profile, metric, method)
        return Ranking(question, self.health, self.router.table)

    def _index_in_snapshot(self, record: CallerRecord) -> int:
        entities = self.dataset.callers
        index = entities.indices.get(record.id)
        return index if index is not None and entities.keys[index] == record.key else UNKNOWN


@cache
def _rehearse() -> None:
    Predictor(made_up_model()).warm_up()


def _from_snapshot(dataset: DataSet, index: int) -> CallerProfile:
    places, pairs = dataset.callers.places, dataset.pairs[_rows(dataset.pairs.callers, index)]
    place = place_of_member(dataset.callers, index)
    return CallerProfile(places.groups[index], places.positions[index], pairs, place)


def _profile(
    dataset: DataSet, location: Location, pairs: PairSummaries, index: int = UNKNOWN
) -> CallerProfile:
    groups, position = dataset.callers.place(location, index)
    return CallerProfile(groups, position, pairs, place_of(dataset.callers, groups, location))


def _with_calls(dataset: DataSet, indices: Array, calls: Calls) -> PairSummaries:
    """These callers' pairs, by position."""
    rows, owners = _rows_of_each(dataset.calls.callers, indices)
    history = replace(dataset.calls[rows], callers=owners)
    rows, owners = _rows_of_each(dataset.pairs.callers, indices)
    return extended(history, replace(dataset.pairs[rows], callers=owners), calls)[1]


def _rows(sorted_callers: Array, index: int) -> slice:
    return slice(*sorted_callers.searchsorted(np.array([index, index + 1], np.int32)).tolist())


def _rows_of_each(sorted_callers: Array, indices: Array) -> tuple[Array, Array]:
    """The rows of all these callers, and for each row its caller's position among them."""
    starts = sorted_callers.searchsorted(indices)
    counts = sorted_callers.searchsorted(indices, side="right") - starts
    owners = np.repeat(np.arange(len(indices), dtype=np.int32), counts)
    return starts[owners] + ranks(owners), owners
