"""Reading callers, services and calls from the database, in the form that the model takes."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from recommender.services.engine.history import Calls
from recommender.services.operations import geoip
from recommender.services.serving.entity_index import CallerRecord, ServiceRecord
from recommender.services.serving.locations import Location
from recsite.core import db
from recsite.core.progress import Progress

CALLS_PER_QUERY = 100_000

CALL_COLUMNS = "caller_id, service_id, time, ok, response_time, throughput"
LOCATION_COLUMNS = ", ".join(Location._fields)


def calls_after(after: int, progress: Progress) -> tuple[Calls, int]:
    """The calls with a greater key, and the last key. They name callers and services by key."""
    [(last,)] = db.fetch("SELECT COALESCE(MAX(id), 0) FROM services_measurement")
    progress.step("Reading measurements", total=max(last - after, 0))
    sql = (
        f"SELECT {CALL_COLUMNS}, id FROM services_measurement WHERE id > %s AND id <= %s"
        f" ORDER BY id LIMIT {CALLS_PER_QUERY}"
    )
    parts = [np.empty((0, 7))]
    while rows := db.fetch(sql, [after, last]):
        parts.append(np.array(rows, float))
        progress.advance(rows[-1][-1] - after)
        after = rows[-1][-1]
    return as_calls(np.vstack(parts)), after


def calls_of(callers: Collection[str], after: int) -> list[Any]:
    """Rows of the service's id and CALL_COLUMNS, for the calls with a greater key."""
    if not callers:
        return []
    given, values = db.text_rows(callers)
    # CROSS JOIN keeps SQLite to this order of tables.
    return db.fetch(
        f"SELECT s.public_id, {CALL_COLUMNS} FROM {given} CROSS JOIN services_caller c"
        " CROSS JOIN services_measurement m CROSS JOIN services_service s"
        " WHERE c.public_id = value AND m.caller_id = c.id AND m.id > %s AND s.id = m.service_id"
        " ORDER BY m.id",
        [values, after],
    )


def as_calls(table: np.ndarray) -> Calls:
    callers, services = table[:, :2].T.astype(np.int32)
    return Calls(callers, services, table[:, 2] / 1e6, table[:, 3] > 0, table[:, 4:6])


def callers(ids: Collection[str] | None = None) -> list[CallerRecord]:
    rows = _read("services_caller", LOCATION_COLUMNS, ids)
    return [CallerRecord(key, caller, _located(place)) for key, caller, *place in rows]


def services(ids: Collection[str] | None = None) -> list[ServiceRecord]:
    rows = _read("services_service", f"url, provider, category, {LOCATION_COLUMNS}", ids)
    return [
        ServiceRecord(key, service, _located(place), url, provider, category)
        for key, service, url, provider, category, *place in rows
    ]


def _located(columns: Sequence[Any]) -> Location:
    return geoip.completed(Location(*columns))


def _read(table: str, columns: str, ids: Collection[str] | None) -> list[Any]:
    select = f"SELECT t.id, public_id, {columns} FROM"
    if ids is None:
        return db.fetch(f"{select} {table} t")
    if not ids:
        return []
    given, values = db.text_rows(ids)
    return db.fetch(f"{select} {given} JOIN {table} t ON public_id = value", [values])
