"""Recognising calls that are stored already: as they are, with a wrong date, or in a wrong unit."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from recommender.services.constants import HISTORY, SERVICES
from recommender.services.engine.grouping import ranks
from recommender.services.importing.formats.readings import Readings
from recommender.services.models import Measurement
from recsite.core import db
from recsite.core.snapshots import changes

CALLERS_PER_QUERY = 100
DELETIONS_PER_TRANSACTION = 10_000

_CALLS = (
    "services_measurement m JOIN services_caller c ON c.id = m.caller_id"
    " JOIN services_service s ON s.id = m.service_id"
)


def fingerprints(readings: Readings) -> np.ndarray:
    """A hash of each row's values, plus how many equal rows came before it."""
    first, second = np.nan_to_num(readings.values).view(np.uint64).T
    mixed = (first * np.uint64(0x9E3779B97F4A7C15) ^ second >> np.uint64(7) ^ second) * np.uint64(
        0xBF58476D1CE4E5B9
    )
    hashes = (mixed ^ mixed >> np.uint64(31)).view(np.int64) + (readings.ok.astype(np.int64) << 40)
    columns = hashes, readings.times, readings.service_codes, readings.caller_codes
    order = np.lexsort(columns)
    hashes[order] += ranks(*(column[order] for column in columns))
    return hashes


def sent_ahead_of_time(readings: Readings) -> np.ndarray:
    """Which rows came before with a date in the future, and so are stored under another."""
    found = np.zeros(len(readings), bool)
    stated = np.maximum(readings.stated_times, readings.times)
    if not len(readings):
        return found
    stored = Counter(
        db.fetch(
            "SELECT c.public_id, s.public_id, stated_time, ok, response_time, throughput"
            f" FROM {_CALLS} WHERE stated_time BETWEEN %s AND %s",
            [int(stated.min()), int(stated.max())],
        )
    )
    for row in np.flatnonzero(np.isin(stated, [call[2] for call in stored])).tolist():
        values = [None if np.isnan(value) else value for value in readings.values[row].tolist()]
        call = *readings.pair(row), int(stated[row]), bool(readings.ok[row]), *values
        found[row] = stored[call] > 0
        stored[call] -= 1
    return found


def misread(readings: Readings) -> list[int]:
    """The keys of what this same file stored when it was read in another unit."""
    return [key for other in readings.in_other_units() for key in _stored_keys(other, readings)]


def delete(keys: list[int]) -> None:
    for start in range(0, len(keys), DELETIONS_PER_TRANSACTION):
        db.let_writers_pass()
        with changes.writing(SERVICES) as entry:
            some = keys[start : start + DELETIONS_PER_TRANSACTION]
            Measurement.objects.filter(pk__in=some).delete()
            entry.touch(HISTORY, ["deleted"])
            entry.require_rebuild()


def _stored_keys(wrong: Readings, right: Readings) -> Iterator[int]:
    """Of the calls that only the wrong reading has. A failed call, for one, is the same in both."""
    hashes, kept = fingerprints(wrong), fingerprints(right)
    order = wrong.caller_codes.argsort()
    batches = wrong.caller_codes[order] // CALLERS_PER_QUERY
    for rows in np.split(order, np.flatnonzero(np.diff(batches)) + 1):
        given, callers = db.text_rows({wrong.callers[code] for code in wrong.caller_codes[rows]})
        stored = db.fetch(
            f"SELECT m.id, c.public_id, s.public_id, time, fingerprint FROM {_CALLS}"
            f" WHERE c.public_id IN (SELECT value FROM {given}) AND time BETWEEN %s AND %s",
            [callers, int(wrong.times[rows].min()), int(wrong.times[rows].max())],
        )
        misread = _identities(wrong, rows, hashes) - _identities(right, rows, kept)
        yield from (call[0] for call in stored if call[1:] in misread)


def _identities(readings: Readings, rows: np.ndarray, hashes: np.ndarray) -> set[tuple]:
    columns = rows.tolist(), readings.times[rows].tolist(), hashes[rows].tolist()
    return {(*readings.pair(row), *rest) for row, *rest in zip(*columns, strict=True)}
