"""Bringing a worker's `Predictor` up to date: first the queries, and then the change itself."""

from typing import Any, NamedTuple

import numpy as np

from recommender.services.constants import CALLERS, CATALOGUE, HISTORY
from recommender.services.operations import routing_table, tables
from recommender.services.serving.entity_index import CallerRecord, ServiceRecord
from recommender.services.serving.predictor import Predictor
from recommender.services.serving.routing import RoutingTable
from recsite.core.domains import Changes


class Update(NamedTuple):
    # By id, with None for one that has been deleted.
    callers: dict[str, CallerRecord | None]
    services: dict[str, ServiceRecord | None]
    calls: list[Any]  # all of these callers' since the snapshot
    routing_table: RoutingTable | None
    has_deleted_calls: bool


def read(predictor: Predictor, changes: Changes) -> Update:
    callers = changes.touched[CALLERS]
    calls = tables.calls_of(callers, predictor.dataset.last_call)
    # An import's new services are not in the log, and a later write's are not in it yet.
    keys = {service: key for service, _, key, *_ in calls}
    unknown = {each for each, key in keys.items() if predictor.services.key_of(each) != key}
    services = changes.touched[CATALOGUE] | unknown
    return Update(
        dict.fromkeys(callers) | {record.id: record for record in tables.callers(callers)},
        dict.fromkeys(services) | {record.id: record for record in tables.services(services)},
        calls,
        routing_table.read_if_changed(changes),
        bool(changes.touched[HISTORY]),
    )


def apply(predictor: Predictor, update: Update) -> None:
    index = predictor.services
    for service in sorted(filter(None, update.services.values())):
        index.set(service)
    for gone in (each for each, record in update.services.items() if record is None):
        index.remove(gone)

    if found := list(filter(None, update.callers.values())):
        positions = {record.key: position for position, record in enumerate(found)}
        calls = [
            (positions[caller], index.indices[service], *call)
            for service, caller, key, *call in update.calls
            if caller in positions and index.key_of(service) == key
        ]
        predictor.set_callers(found, tables.as_calls(np.array(calls, float).reshape(-1, 6)))
    for gone in (each for each, record in update.callers.items() if record is None):
        predictor.remove_caller(gone)

    predictor.holds_deleted_calls |= update.has_deleted_calls
    predictor.router.after_write(update.routing_table)
