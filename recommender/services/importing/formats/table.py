"""Long tables: a row for each call."""

import re
from dataclasses import replace

import numpy as np

from recommender.services.constants import METRICS, RESPONSE_TIME, SECONDS_IN, THROUGHPUT
from recommender.services.importing.formats import details
from recommender.services.importing.formats.readings import (
    ABOUT_VALUES,
    Details,
    Readings,
    impossible,
    numbered,
)
from recsite.core.errors import UserError
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.tables.batches import Batch, Coded
from recsite.core.importing.tables.columns import TIME_SPELLINGS, Column, ReadOptions, simplify
from recsite.core.importing.tables.reading import Table, open_table
from recsite.core.progress import Progress

GIVE_UNIT = "Give --unit s or --unit ms."
TIME_UNITS = (
    dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0)
    | dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3)
    | dict.fromkeys(("us", "µs", "microseconds"), 1e-6)
)
RATE_UNITS = {
    f"{size}{per_second}": kbits
    for size, kbits in {"k": 1.0, "m": 1e3, "g": 1e6, "": 1e-3}.items()
    for per_second in ("bps", "bit/s", "bits/s", "b/s")
}
# These say seconds by themselves. `latency` is in milliseconds as often as not.
IN_SECONDS = ("response_time", "rt", "time_total")
TIME_NAMES = (*IN_SECONDS, "latency", "resp_time", "duration", "elapsed", "rtt", "ping")
RATE_NAMES = ("throughput", "tp", "bandwidth", "speed")
VERDICTS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "ok", "success", "up"), 1.0)
VERDICTS |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "fail", "failed", "down"), 0.0)


def _headings(names: tuple[str, ...], units: dict[str, float]) -> dict[str, float | None]:
    """Each way to head a column, with the size of the unit that it names."""
    with_unit = {
        simplify(f"{name} {word} {unit}"): size
        for name in names
        for word in ("", "in")
        for unit, size in units.items()
    }
    return with_unit | dict.fromkeys(map(simplify, names))


TIME_HEADINGS, RATE_HEADINGS = _headings(TIME_NAMES, TIME_UNITS), _headings(RATE_NAMES, RATE_UNITS)
CALLER_DETAILS = [column.name for column in details.LOCATION[:3]]
SERVICE = Column("service", (*details.SERVICE_SPELLINGS, *details.URL_SPELLINGS), required=True)
COLUMNS = [
    SERVICE,
    Column("user", details.CALLER_SPELLINGS),
    Column(RESPONSE_TIME, sorted(TIME_HEADINGS, key=lambda name: not name.startswith("response"))),
    Column(THROUGHPUT, tuple(RATE_HEADINGS)),
    Column("ok", ("ok", "success", "succeeded", "successful")),
    Column("timestamp", (*TIME_SPELLINGS, "measured_at")),
    *details.LOCATION[:3],
    Column("category"),
]


def open_calls(file: SourceFile, user: str | None, options: ReadOptions) -> Table:
    """Raises NoHeaderError if no row names a service column."""
    table = open_table(file, COLUMNS, options)
    header = ", ".join(table.header.cells)[:120]
    if not any(column in table for column in (*METRICS, "ok")):
        raise UserError(f"{file.name} has no response_time or throughput column, only: {header}.")
    if user is None and "user" not in table:
        raise UserError(f"{file.name} has no user column. Say whose it is with --user.")
    if user is not None and "user" in table:
        raise UserError(f"{file.name} has a user column, so it does not take --user.")
    return table


def read_calls(
    table: Table, user: str | None, unit: str | None, report: ImportReport, progress: Progress
) -> Readings:
    seconds = _seconds(table, unit)
    callers: dict[str, int] = {} if user is None else {user: 0}
    services: dict[str, int] = {}
    about_callers: Details = {}
    about_services: Details = {}
    no_codes = np.empty(0, np.int64)
    parts = [(no_codes, no_codes, np.empty((0, 2)), np.empty(0), no_codes)]
    for batch in table.batches(report, progress):
        caller_ids = batch.ids("user") if user is None else Coded([user], np.zeros(len(batch), int))
        service_ids = batch.ids("service", in_path=False)
        values = np.column_stack([_values(batch, metric) for metric in METRICS])
        ok = batch.parsed("ok", _verdict, np.nan, "true or false")
        times = batch.times("timestamp")
        located = details.detail_columns(batch, CALLER_DETAILS)
        categorised = details.detail_columns(batch, ["category"])
        for about, ids, columns in (
            (about_callers, caller_ids, located),
            (about_services, service_ids, categorised),
        ):
            for public_id, given in details.detail_rows(batch, ids, columns) if columns else ():
                about.setdefault(public_id, {}).update(given)
        caller_codes = numbered(caller_ids.values, callers)[caller_ids.codes]
        service_codes = numbered(service_ids.values, services)[service_ids.codes]
        good = batch.good
        parts.append((caller_codes[good], service_codes[good], values[good], ok[good], times[good]))

    caller_codes, service_codes, *calls = map(np.concatenate, zip(*parts, strict=True))
    readings = Readings.of((list(callers), caller_codes), (list(services), service_codes), *calls)
    if seconds is None:
        readings = readings.in_unit(None, GIVE_UNIT)
    if RESPONSE_TIME in table:
        report.facts["response times in"] = {1: "s", 1e-3: "ms", 1e-6: "µs"}[seconds or 1]
    readings = readings.scaled(seconds or 1, _kbits(table))
    return replace(readings, caller_details=about_callers, service_details=about_services)


def read_pairs(
    file: SourceFile, options: ReadOptions, report: ImportReport
) -> list[tuple[str, str]]:
    """The user and service of each row."""
    table = open_table(file, [Column("user", details.CALLER_SPELLINGS, True), SERVICE], options)
    return [
        pair
        for batch in table.batches(report)
        for pair in batch.rows(batch.ids("user"), batch.ids("service", in_path=False))
    ]


def _seconds(table: Table, unit: str | None) -> float | None:
    """The size of the response times' unit. None if they should be seconds, but may not be."""
    if RESPONSE_TIME not in table:
        return None
    heading, name = table.heading(RESPONSE_TIME), table.file.name
    stated, given = TIME_HEADINGS[simplify(heading)], SECONDS_IN[unit] if unit else None
    if stated and given and stated != given:
        raise UserError(f"The column {heading!r} of {name} contradicts --unit {unit}.")
    if not (stated or given or simplify(heading) in map(simplify, IN_SECONDS)):
        raise UserError(f"The column {heading!r} of {name} does not say its unit. {GIVE_UNIT}")
    return stated or given


def _kbits(table: Table) -> float:
    if THROUGHPUT not in table:
        return 1.0
    heading = table.heading(THROUGHPUT)
    in_bytes = re.search(r"B(ps|/s)", heading)
    return (RATE_HEADINGS[simplify(heading)] or 1.0) * (8 if in_bytes else 1)


def _values(batch: Batch, metric: str) -> np.ndarray:
    values = batch.numbers(metric)
    batch.reject(impossible(values), lambda row: f"The {metric} is {values[row]:g}. {ABOUT_VALUES}")
    return values


def _verdict(text: str) -> float:
    if text.lower() not in VERDICTS:
        raise ValueError(text)
    return VERDICTS[text.lower()]
