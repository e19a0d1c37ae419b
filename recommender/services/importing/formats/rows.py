"""The JSON of `POST /measurements`, once its fields have been checked."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from recommender.services.constants import METRICS
from recommender.services.importing.formats.readings import (
    ABOUT_VALUES,
    CALLER_DETAILS,
    SERVICE_DETAILS,
    UNDATED,
    Readings,
    impossible,
    numbered,
)
from recsite.core.errors import UserError
from recsite.core.importing.tables.dates import to_microseconds

Row = Mapping[str, Any]


def read_rows(rows: Sequence[Row]) -> Readings:
    values = np.array([[row.get(metric) for metric in METRICS] for row in rows], float)
    values = values.reshape(-1, len(METRICS))
    for row, column in np.argwhere(impossible(values))[:1]:
        raise UserError(f"[{row}].{METRICS[column]}: {ABOUT_VALUES}")
    callers: dict[str, int] = {}
    services: dict[str, int] = {}
    caller_codes = numbered([row["user"] for row in rows], callers)
    service_codes = numbered([row["service"] for row in rows], services)
    times = [to_microseconds(row["timestamp"]) if row.get("timestamp") else UNDATED for row in rows]
    details = {
        name: np.array(["" if row.get(name) is None else row[name] for row in rows], object)
        for name in (*CALLER_DETAILS, *SERVICE_DETAILS)
    }
    return Readings.of(
        (list(callers), caller_codes),
        (list(services), service_codes),
        values,
        np.array([row.get("ok") for row in rows], float),
        np.array(times, np.int64),
        details,
    )
