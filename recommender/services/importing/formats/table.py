"""Long tables: a row for each call."""

import numpy as np

from recommender.services.constants import METRICS, RESPONSE_TIME, THROUGHPUT
from recommender.services.importing.formats import details, headings, outcomes, timings
from recommender.services.importing.formats.readings import (
    ABOUT_VALUES,
    CALLER_DETAILS,
    SERVICE_DETAILS,
    Readings,
    impossible,
    numbered,
)
from recsite.core.errors import UserError
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.tables.batches import Batch, Coded
from recsite.core.importing.tables.columns import TIME_SPELLINGS, Column, ReadOptions
from recsite.core.importing.tables.reading import Table, open_table
from recsite.core.progress import Progress

SERVICE_SPELLINGS = (*details.SERVICE_SPELLINGS, *details.URL_SPELLINGS, "url_effective")
SERVICE = Column("service", SERVICE_SPELLINGS, required=True)
UNIT_NAMES = {1: "s", 1e-3: "ms", 1e-6: "µs", 1e-9: "ns"}
COLUMNS = [
    SERVICE,
    Column("user", details.CALLER_SPELLINGS),
    Column(RESPONSE_TIME, (*headings.WHOLE_CALL_HEADINGS, *headings.TIME_HEADINGS)),
    Column(THROUGHPUT, tuple(headings.RATE_HEADINGS)),
    *outcomes.COLUMNS,
    Column("timestamp", (*TIME_SPELLINGS, "measured_at")),
    *details.LOCATION[:3],
    Column("category"),
]


def open_calls(file: SourceFile, user: str | None, options: ReadOptions) -> Table:
    """Raises NoHeaderError if no row names a service column."""
    table = open_table(file, COLUMNS, options)
    timings.settle(table)
    outcomes.settle(table)
    if user is None and "user" not in table:
        raise UserError(
            f"{file.name} has no user column. Say whose it is with `--user`,"
            " or give `--column user=HEADER` if the file says so."
        )
    if user is not None and "user" in table:
        raise UserError(f"{file.name} has a user column, so it does not take `--user`.")
    if not any(column in table for column in (*METRICS, "ok", "error")):
        raise UserError(table.lacking([RESPONSE_TIME], named=" or ".join(METRICS)))
    return table


def read_calls(
    table: Table, user: str | None, unit: str | None, report: ImportReport, progress: Progress
) -> Readings:
    seconds = timings.seconds(table, unit)
    callers: dict[str, int] = {} if user is None else {user: 0}
    services: dict[str, int] = {}
    names = [name for name in (*CALLER_DETAILS, *SERVICE_DETAILS) if name in table]
    about = {name: [np.empty(0, object)] for name in names}
    no_codes = np.empty(0, np.int64)
    parts = [(no_codes, no_codes, np.empty((0, 2)), np.empty(0), no_codes)]
    for batch in table.batches(report, progress):
        if timings.is_jmeter_log(table):
            _skip_other_samples(batch)
        caller_ids = batch.ids("user") if user is None else Coded([user], np.zeros(len(batch), int))
        service_ids = batch.ids("service", in_path=False)
        values = np.column_stack([_values(batch, metric) for metric in METRICS])
        ok = outcomes.read(batch)
        times = batch.times("timestamp")
        described = details.detail_columns(batch, names)
        caller_codes = numbered(caller_ids.values, callers)[caller_ids.codes]
        service_codes = numbered(service_ids.values, services)[service_ids.codes]
        good = batch.good
        parts.append((caller_codes[good], service_codes[good], values[good], ok[good], times[good]))
        for name, column in described.items():
            about[name].append(column[good])

    caller_codes, service_codes, values, ok, times = map(np.concatenate, zip(*parts, strict=True))
    ids = (list(callers), caller_codes), (list(services), service_codes)
    columns = {name: np.concatenate(some) for name, some in about.items()}
    readings = Readings.of(*ids, values, ok, times, columns)
    if seconds is None:
        readings = readings.in_unit(None, timings.GIVE_UNIT)
    if RESPONSE_TIME in table:
        report.facts["response times in"] = UNIT_NAMES[seconds or 1]
    return readings.scaled(seconds or 1, timings.kbits(table))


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


def _skip_other_samples(batch: Batch) -> None:
    """JMeter also logs its scripts, and the sums of its transactions, with the URL `null`."""
    urls, codes = batch.texts("service")
    batch.skip(np.isin(urls, ["null", ""])[codes], "not a request to a URL")


def _values(batch: Batch, metric: str) -> np.ndarray:
    has_units = metric == RESPONSE_TIME and timings.has_units_in_cells(batch.table)
    values = timings.read_with_units(batch) if has_units else batch.numbers(metric)
    batch.reject(impossible(values), lambda row: f"The {metric} is {values[row]:g}. {ABOUT_VALUES}")
    return values
