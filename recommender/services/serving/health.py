"""Callers' reports on each service: those of the snapshot, and what has changed since."""

from math import isnan

import numpy as np

from recommender.services.engine.data import AS, COUNTRY, NETWORK, UNKNOWN
from recommender.services.engine.health import IS_DOWN, LAPSES
from recommender.services.engine.history import PairSummaries
from recommender.services.serving.entity_index import EntityIndex
from recommender.services.serving.locations import Location
from recommender.services.serving.trained import DataSet
from recommender.services.serving.verdicts import ALONE, Consensus, Report
from recsite.ml.bundles import Array

# Of the snapshot's callers, only a service's latest are heard, which bounds a verdict's cost.
MOST_REPORTS = 500
# Reports age, so what they come to is worked out again this often, even with no write.
FRESH_SECONDS = 10


class Health:
    """Services are indices. Only one that has failed somewhere is ever looked into."""

    def __init__(self, dataset: DataSet) -> None:
        self._dataset = dataset
        self.troubled = _troubled(dataset.pairs)
        self._changed: dict[str, tuple[str, PairSummaries] | None] = {}
        self._reports: dict[int, dict[str, Report]] = {}
        self._consensus: dict[int, Consensus] = {}

    def set_caller(self, caller: str, place: str, pairs: PairSummaries) -> None:
        self._changed[caller] = place, pairs
        self.troubled |= _troubled(pairs)
        self._revise(caller)

    def remove_caller(self, caller: str) -> None:
        self._changed[caller] = None
        self._revise(caller)

    def consensus(self, service: int, now: float) -> Consensus:
        held = self._consensus.get(service)
        if held is None or abs(now - held.now) > FRESH_SECONDS:
            if service not in self._reports:
                self._reports[service] = self._gather(service)
            held = self._consensus[service] = Consensus(list(self._reports[service].values()), now)
        return held

    def _revise(self, caller: str) -> None:
        for service, reports in self._reports.items():
            if (report := self._changed_report(caller, service)) != reports.pop(caller, None):
                self._consensus.pop(service, None)
            if report:
                reports[caller] = report

    def _gather(self, service: int) -> dict[str, Report]:
        pairs, callers = self._dataset.pairs, self._dataset.callers
        rows = np.flatnonzero(pairs.services == service)
        rows = rows[np.argsort(pairs.last_measured[rows], kind="stable")[-MOST_REPORTS:]]
        reports = {}
        for row, index in zip(rows.tolist(), pairs.callers[rows].tolist(), strict=True):
            if (caller := callers.ids[index]) not in self._changed:
                place = place_of_member(callers, index)
                reports[caller] = _report(place or ALONE + caller, pairs, row)
        changed = {caller: self._changed_report(caller, service) for caller in self._changed}
        return reports | {caller: report for caller, report in changed.items() if report}

    def _changed_report(self, caller: str, service: int) -> Report | None:
        if not (changed := self._changed[caller]):
            return None
        place, pairs = changed
        return own_report(place or ALONE + caller, pairs, service)


def place_of(callers: EntityIndex, groups: Array, location: Location) -> str:
    """The first that is known of the country, AS, network and coordinates, or else empty.

    A group that is newer than the snapshot has no code yet, so `location` names it.
    """
    asn = "" if location.asn is None else f"AS{location.asn}"
    for column, given in ((COUNTRY, location.country), (AS, asn)):
        if given or groups[column] != UNKNOWN:
            return given or callers.label(int(groups[column]))
    if groups[NETWORK] != UNKNOWN:
        return callers.label(int(groups[NETWORK]))
    if location.ip or location.latitude is None or location.longitude is None:
        return location.prefixes()[1]
    return f"{round(location.latitude)}°, {round(location.longitude)}°"


def place_of_member(callers: EntityIndex, index: int) -> str:
    latitude, longitude = callers.places.positions[index, :2].tolist()
    location = Location() if isnan(latitude) else Location(latitude=latitude, longitude=longitude)
    return place_of(callers, callers.places.groups[index], location)


def own_report(place: str, pairs: PairSummaries, service: int) -> Report | None:
    """From one caller's pairs."""
    row = int(pairs.services.searchsorted(service))
    if row == len(pairs.services) or pairs.services[row] != service:
        return None
    return _report(place, pairs, row)


def _report(place: str, pairs: PairSummaries, row: int) -> Report:
    figures = pairs.last_measured.item(row), pairs.availability.item(row)
    return Report(place, *figures, *pairs.outcomes[row].tolist())


def _troubled(pairs: PairSummaries) -> set[int]:
    has_failed = (pairs.outcomes[:, IS_DOWN] > 0) | (pairs.outcomes[:, LAPSES] > 0)
    return set(np.unique(pairs.services[has_failed]).tolist())
