"""From the database to a `Predictor`."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from recommender.services.engine.history import Calls
from recommender.services.operations import geoip
from recommender.services.operations.learning import Learned, learn
from recommender.services.serving.entity_index import CallerRecord, ServiceRecord
from recommender.services.serving.locations import Location
from recommender.services.serving.predictor import Predictor
from recommender.services.serving.trained import DataSet
from recsite.core import db
from recsite.core.domains import Built, Summary
from recsite.core.progress import Progress

CALLS_PER_QUERY = 100_000

CALL_COLUMNS = "caller_id, service_id, time, ok, response_time, throughput"
LOCATION_COLUMNS = ", ".join(Location._fields)


def build(
    progress: Progress, last: Predictor | None = None, last_summary: Summary | None = None
) -> Built:
    """What the last snapshot learned is kept where it still fits."""
    dataset = read_everything(progress)
    before = Learned(last.trained, last_summary["trained"]) if last and last_summary else None
    trained, provenance = learn(dataset, before, progress)
    summary = {
        "callers": len(dataset.callers),
        "services": len(dataset.services),
        "measurements": int(dataset.pairs.samples.sum()),
        "pairs": len(dataset.pairs),
        "last_call": dataset.last_call,
        "trained": provenance,
    }
    return Built(trained.to_arrays(), summary)


def read_everything(progress: Progress) -> DataSet:
    [(last,)] = db.fetch("SELECT COALESCE(MAX(id), 0) FROM services_measurement")
    progress.step("Reading measurements", total=last)
    sql = (
        f"SELECT {CALL_COLUMNS}, id FROM services_measurement WHERE id > %s AND id <= %s"
        f" ORDER BY id LIMIT {CALLS_PER_QUERY}"
    )
    parts, after = [np.empty((0, 7))], 0
    while rows := db.fetch(sql, [after, last]):
        parts.append(np.array(rows, float))
        progress.advance(rows[-1][-1] - after)
        after = rows[-1][-1]
    # These are read last, so that they include everyone whom the calls name.
    return DataSet.gather(_callers(), _services(), _calls(np.vstack(parts)), last)


def reread_services(predictor: Predictor, services: Collection[str]) -> None:
    if not services:
        return
    found = _services(services)
    for record in found:
        predictor.services.set(record)
    for service in set(services) - {record.id for record in found}:
        predictor.services.remove(service)


def reread_callers(predictor: Predictor, callers: Collection[str]) -> None:
    if not callers:
        return
    given, values = db.text_rows(callers)
    # CROSS JOIN keeps SQLite to this order of tables.
    rows = db.fetch(
        f"SELECT s.public_id, {CALL_COLUMNS} FROM {given} CROSS JOIN services_caller c"
        " CROSS JOIN services_measurement m CROSS JOIN services_service s"
        " WHERE c.public_id = value AND m.caller_id = c.id AND m.id > %s AND s.id = m.service_id"
        " ORDER BY m.id",
        [values, predictor.dataset.last_call],
    )
    catalogue = predictor.services
    # An import's new services are not in the log, and a later write's are not in it yet.
    keys = {service: key for service, _, key, *_ in rows}
    reread_services(predictor, [each for each in keys if catalogue.key_of(each) != keys[each]])

    found = _callers(callers)
    positions = {record.key: position for position, record in enumerate(found)}
    calls = [
        (positions[caller], catalogue.indices[service], *call)
        for service, caller, key, *call in rows
        if caller in positions and catalogue.key_of(service) == key
    ]
    predictor.set_callers(found, _calls(np.array(calls, float).reshape(-1, 6)))
    for caller in set(callers) - {record.id for record in found}:
        predictor.remove_caller(caller)


def _calls(table: np.ndarray) -> Calls:
    callers, services = table[:, :2].T.astype(np.int32)
    return Calls(callers, services, table[:, 2] / 1e6, table[:, 3] > 0, table[:, 4:6])


def _callers(ids: Collection[str] | None = None) -> list[CallerRecord]:
    rows = _read("services_caller", LOCATION_COLUMNS, ids)
    return [CallerRecord(key, caller, _located(place)) for key, caller, *place in rows]


def _services(ids: Collection[str] | None = None) -> list[ServiceRecord]:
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
    given, values = db.text_rows(ids)
    return db.fetch(f"{select} {given} JOIN {table} t ON public_id = value", [values])
