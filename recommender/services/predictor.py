"""`Predictor` stands between the engine and the site: it owns ids, and takes in new writes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from recommender.services.answers import Prediction, Recommendation
from recommender.services.asking import Asker, Question
from recommender.services.engine.data import UNKNOWN
from recommender.services.engine.grouping import find, pair_keys, ranks
from recommender.services.engine.history import Calls, Pairs
from recommender.services.kinds import BOOSTED, LEAST_AVAILABILITY, METHODS, METRICS, RESPONSE_TIME
from recommender.services.knowledge import Facts, Knowledge
from recommender.services.locations import Location
from recommender.services.offering import Offering
from recommender.services.rosters import CallerRecord
from recsite.ml.bundles import Array

CALLERS_KEPT_READY = 1_000


class _Changed(NamedTuple):
    key: int
    asker: Asker
    services: list[int]  # those called since the snapshot


class Predictor:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge, self.facts = knowledge, knowledge.facts
        self.services = Offering(knowledge)
        self._changed: dict[str, _Changed | None] = {}
        self._unchanged = lru_cache(CALLERS_KEPT_READY)(partial(_from_snapshot, self.facts))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(Knowledge.from_arrays(arrays))

    def caller(self, caller: str) -> Asker | None:
        if caller in self._changed:
            changed = self._changed[caller]
            return changed.asker if changed else None
        index = self.facts.callers.indices.get(caller)
        return None if index is None else self._unchanged(index)

    def stranger(self, location: Location) -> Asker:
        """A caller of whom only the location is known."""
        return Asker(*self.facts.callers.place(location), self.facts.pairs[:0])

    def predict(
        self,
        asker: Asker,
        services: Sequence[str],
        metric: str = RESPONSE_TIME,
        method: str = BOOSTED,
    ) -> list[Prediction]:
        indices = [self.services.indices.get(service, UNKNOWN) for service in services]
        return Question(self.services, asker, metric, method).predict(indices)

    def recommend(
        self,
        asker: Asker,
        category: str | None = None,
        metric: str = RESPONSE_TIME,
        method: str = BOOSTED,
        min_availability: float = LEAST_AVAILABILITY,
        limit: int = 10,
    ) -> list[Recommendation]:
        """Best first."""
        question = Question(self.services, asker, metric, method)
        return question.recommend(category and category.casefold(), min_availability, limit)

    def has_measurements(self, metric: str) -> bool:
        return (
            bool(self.knowledge.model(metric))
            or not np.isnan(self.services.measured(metric).medians).all()
        )

    def set_callers(self, records: Sequence[CallerRecord], calls: Calls) -> None:
        """`calls` are all of theirs since the snapshot. Callers are positions in `records`."""
        facts = self.facts
        indices = np.array([self._index_in_snapshot(record) for record in records], np.int32)
        called = np.unique(pair_keys(calls.callers, calls.services))
        every_pair = _with_calls(facts, indices, calls, called)
        is_called = find(called, pair_keys(every_pair.callers, every_pair.services)) >= 0

        for position, (record, index) in enumerate(zip(records, indices.tolist(), strict=True)):
            if (before := self._changed.get(record.id)) and before.key != record.key:
                self.remove_caller(record.id)
            rows = _rows(every_pair.callers, position)
            pairs = every_pair[rows]
            services = pairs.services[is_called[rows]].tolist()
            asker = Asker(*facts.callers.place(record.location, index), pairs)
            self._changed[record.id] = _Changed(record.key, asker, services)
            self.services.note_calls(record.id, services, pairs)

    def remove_caller(self, caller: str) -> None:
        if before := self._changed.get(caller):
            self.services.note_calls(caller, before.services, None)
        self._changed[caller] = None

    def still_has(self, index: int) -> bool:
        """Whether a caller of the snapshot has not been erased since."""
        caller = self.facts.callers.ids[index]
        changed = self._changed.get(caller)
        return (
            changed.key == self.facts.callers.keys[index]
            if changed
            else caller not in self._changed
        )

    def warm_up(self) -> None:
        """Load the compiled kernels, and decode the ids."""
        askers = [self.stranger(Location()), *map(self.caller, self.facts.callers.ids[:1])]
        metrics = filter(self.knowledge.model, METRICS)
        for metric, method, asker in product(metrics, METHODS, filter(None, askers)):
            self.recommend(asker, None, metric, method, limit=1)

    def _index_in_snapshot(self, record: CallerRecord) -> int:
        roster = self.facts.callers
        index = roster.indices.get(record.id)
        return index if index is not None and roster.keys[index] == record.key else UNKNOWN


def _from_snapshot(facts: Facts, index: int) -> Asker:
    places, pairs = facts.callers.places, facts.pairs[_rows(facts.pairs.callers, index)]
    return Asker(places.groups[index], places.coordinates[index], pairs)


def _with_calls(facts: Facts, indices: Array, calls: Calls, called: Array) -> Pairs:
    """These callers' pairs, by position. Only those whose keys are `called` are worked out anew."""
    rows, owners = _rows_of_each(facts.calls.callers, indices)
    again = find(called, pair_keys(owners, facts.calls.services[rows])) >= 0
    history = replace(facts.calls[rows[again]], callers=owners[again]) + calls

    rows, owners = _rows_of_each(facts.pairs.callers, indices)
    places = find(called, pair_keys(owners, facts.pairs.services[rows]))
    again = places >= 0
    samples = np.bincount(find(called, pair_keys(calls.callers, calls.services)))
    samples[places[again]] += facts.pairs.samples[rows[again]]
    untouched = replace(facts.pairs[rows[~again]], callers=owners[~again])
    pairs = untouched + Pairs.summarise(history.remembered(), samples)
    return pairs[pair_keys(pairs.callers, pairs.services).argsort(kind="stable")]


def _rows(sorted_callers: Array, index: int) -> slice:
    return slice(*sorted_callers.searchsorted(np.array([index, index + 1], np.int32)).tolist())


def _rows_of_each(sorted_callers: Array, indices: Array) -> tuple[Array, Array]:
    """The rows of all these callers, and for each row its caller's position among them."""
    starts = sorted_callers.searchsorted(indices)
    counts = sorted_callers.searchsorted(indices, side="right") - starts
    owners = np.repeat(np.arange(len(indices), dtype=np.int32), counts)
    return starts[owners] + ranks(owners), owners
