"""Storing measurements, and the details that came with them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from recommender.services.constants import CALLERS, CATALOGUE, METRICS, SERVICES
from recommender.services.importing import repeats
from recommender.services.importing.formats.readings import UNDATED, Details, Readings
from recommender.services.models import Caller, Measurement, Service
from recommender.services.operations import catalogue
from recsite.core import db
from recsite.core.progress import Progress
from recsite.core.snapshots import changes
from recsite.core.snapshots.backlog import BulkWrite

ROWS_PER_TRANSACTION = 20_000


class Stored(NamedTuple):
    calls: int
    described: dict[catalogue.Kind, set[str]]  # those whose details changed


def store_now(readings: Readings) -> int:
    """Store them whole, and into the very next answer. Returns how many were new."""
    with changes.writing(SERVICES) as entry:
        known = catalogue.existing(Service, readings.services)
        is_new = ~repeats.sent_ahead_of_time(readings)
        is_new[is_new] = _insert(readings[is_new], repeats.fingerprints(readings)[is_new])
        for kind, details, only_missing in _details(readings, is_new):
            changed = catalogue.apply(kind, details, only_missing=only_missing)
            entry.touch(catalogue.TOUCHED[kind], changed)
        entry.touch(CALLERS, readings.callers)
        entry.touch(CATALOGUE, {*readings.services} - known)
    return int(is_new.sum())


def store_imported(readings: Readings, bulk: BulkWrite, progress: Progress) -> Stored:
    """Store any number, in short transactions."""
    progress.step("Storing measurements", total=len(readings))
    fingerprints, is_new = repeats.fingerprints(readings), np.zeros(len(readings), bool)
    unseen = np.flatnonzero(~repeats.sent_ahead_of_time(readings))
    for start in range(0, len(unseen), ROWS_PER_TRANSACTION):
        rows = unseen[start : start + ROWS_PER_TRANSACTION]
        with bulk.transaction() as entry:
            is_new[rows] = _insert(readings[rows], fingerprints[rows])
            codes = readings.caller_codes[rows[is_new[rows]]]
            callers = map(readings.callers.__getitem__, np.unique(codes).tolist())
            bulk.wrote(entry, len(codes), CALLERS, callers, reread=len(codes))
        progress.advance(len(rows))
    described: dict[catalogue.Kind, set[str]] = {Caller: set(), Service: set()}
    for kind, details, only_missing in _details(readings, is_new):
        described[kind] |= catalogue.describe_imported(kind, details, only_missing)
    return Stored(int(is_new.sum()), described)


def _details(
    readings: Readings, is_new: np.ndarray
) -> Iterator[tuple[catalogue.Kind, Details, bool]]:
    """A row that was stored before may add a detail, but must not undo a later correction."""
    for rows, only_missing in ((~is_new, True), (is_new, False)):
        if readings.details and rows.any():
            some = readings[rows]
            yield Caller, some.about_callers(), only_missing
            yield Service, some.about_services(), only_missing


def _keys(model: catalogue.Kind, ids: list[str], codes: np.ndarray) -> np.ndarray:
    used, positions = np.unique(codes, return_inverse=True)
    return np.array(db.keys_for(model, [ids[code] for code in used.tolist()]), int)[positions]


def _insert(readings: Readings, fingerprints: np.ndarray) -> np.ndarray:
    """Which of the rows were new."""
    if not len(readings):
        return np.zeros(0, bool)
    identity = {
        "caller_id": _keys(Caller, readings.callers, readings.caller_codes),
        "service_id": _keys(Service, readings.services, readings.service_codes),
        "time": readings.times,
        "fingerprint": fingerprints,
    }
    columns = identity | {"ok": readings.ok} | dict(zip(METRICS, readings.values.T, strict=True))
    if (readings.stated_times != UNDATED).any():
        stated = readings.stated_times.tolist()
        columns["stated_time"] = [None if time == UNDATED else time for time in stated]
    count = db.insert_many(Measurement, columns, "ON CONFLICT DO NOTHING")
    if count in (0, len(readings)):
        return np.full(len(readings), count > 0)
    new = set(Measurement.objects.order_by("-pk").values_list(*identity)[:count])
    rows = zip(*(column.tolist() for column in identity.values()), strict=True)
    return np.array([row in new for row in rows])
