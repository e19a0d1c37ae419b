"""Storing measurements."""

import numpy as np
from django.db import connection

from recommender.services.constants import CALLERS, CATALOGUE, SERVICES
from recommender.services.engine.grouping import ranks
from recommender.services.importing.formats.readings import Readings
from recommender.services.models import Caller, Measurement, Service
from recommender.services.operations import backlog, catalogue
from recsite.core import db
from recsite.core.progress import Progress
from recsite.core.snapshots import changes

ROWS_PER_TRANSACTION = 20_000
INSERT = (
    "INSERT INTO services_measurement"
    " (caller_id, service_id, time, ok, response_time, throughput, fingerprint)"
)
POSTGRES_TYPES = ("int", "int", "bigint", "bool", "float8", "float8", "bigint")


def store_now(readings: Readings) -> int:
    """Store them whole, and into the very next answer. Returns how many were new."""
    with changes.writing(SERVICES) as entry:
        known = catalogue.existing(Service, readings.services)
        stored = _insert(readings, _fingerprints(readings))
        _describe(readings, stored, entry)
        entry.touch(CALLERS, readings.callers)
        entry.touch(CATALOGUE, {*readings.services} - known)
    return stored


def store_imported(readings: Readings, progress: Progress) -> int:
    """Store any number in short transactions. Unless few are new, they wait for a build."""
    progress.step("Storing measurements", total=len(readings))
    room = backlog.room_for_calls(readings.metrics)
    fingerprints, stored = _fingerprints(readings), 0
    for start in range(0, len(readings), ROWS_PER_TRANSACTION):
        rows = slice(start, start + ROWS_PER_TRANSACTION)
        db.let_writers_pass()
        with changes.writing(SERVICES) as entry:
            new = _insert(readings[rows], fingerprints[rows])
            stored += new
            if new and stored > room:
                entry.require_rebuild()
            elif new:
                newest = Measurement.objects.order_by("-pk")[:new]
                entry.touch(CALLERS, newest.values_list("caller__public_id", flat=True))
        progress.advance(ROWS_PER_TRANSACTION)
    with changes.writing(SERVICES) as entry:
        _describe(readings, stored, entry)
        if sum(map(len, entry.touched.values())) > backlog.MOST_OVERLAID:
            entry.touched.clear()
            entry.require_rebuild()
    return stored


def _describe(readings: Readings, stored: int, entry: changes.LogEntry) -> None:
    """Apply the details that came with the rows."""
    # An old file that is read again must not move a caller back.
    if stored:
        entry.touch(CALLERS, catalogue.apply(Caller, readings.caller_details))
    entry.touch(CATALOGUE, catalogue.apply(Service, readings.service_details))


def _fingerprints(readings: Readings) -> np.ndarray:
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


def _keys(model: type[Caller | Service], ids: list[str], codes: np.ndarray) -> list[int]:
    used, positions = np.unique(codes, return_inverse=True)
    keys = db.keys_for(model, [ids[code] for code in used.tolist()])
    return np.array(keys, int)[positions].tolist()


def _insert(readings: Readings, fingerprints: np.ndarray) -> int:
    if not len(readings):
        return 0
    columns = [
        _keys(Caller, readings.callers, readings.caller_codes),
        _keys(Service, readings.services, readings.service_codes),
        readings.times.tolist(),
        readings.ok.tolist(),
        *np.where(np.isnan(readings.values), np.array(None), readings.values).T.tolist(),
        fingerprints.tolist(),
    ]
    if db.is_postgres():
        arrays = ", ".join(f"%s::{kind}[]" for kind in POSTGRES_TYPES)
        literals = ["{" + repr(column)[1:-1].replace("None", "NULL") + "}" for column in columns]
        sql = f"{INSERT} SELECT * FROM unnest({arrays}) ON CONFLICT DO NOTHING"
        return db.execute(sql, literals)
    with connection.cursor() as cursor:
        sql = f"{INSERT} VALUES ({', '.join(['%s'] * len(columns))}) ON CONFLICT DO NOTHING"
        cursor.executemany(sql, list(zip(*columns, strict=True)))
        return cursor.rowcount
