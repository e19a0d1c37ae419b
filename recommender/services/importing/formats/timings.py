"""Which column of a log is the response time, and its unit."""

import re

import numpy as np

from recommender.services.constants import RESPONSE_TIME, SECONDS_IN, THROUGHPUT
from recommender.services.importing.formats import headings
from recsite.core.errors import UserError
from recsite.core.importing.tables.batches import Batch
from recsite.core.importing.tables.columns import simplify
from recsite.core.importing.tables.reading import Table
from recsite.core.importing.tables.unread import Doubt, UnreadColumn
from recsite.core.importing.wording import listed, option

GIVE_UNIT = "Give `--unit s` or `--unit ms` to say which."
TIMING_WORDS = {
    *("time", "latency", "duration", "elapsed", "rtt", "ping", "took", "delay", "ttfb"),
    *(unit for unit in headings.TIME_UNITS if unit not in ("s", "us")),
}
# A part of a call, a setting or a spread does not compete with the call's own time.
LESSER_WORDS = {
    *("dns", "namelookup", "lookup", "connect", "appconnect", "tcp", "tls", "ssl", "handshake"),
    *("ttfb", "first", "pretransfer", "starttransfer", "redirect", "queue", "idle", "wait"),
    *("timeout", "limit", "interval", "jitter", "std", "stddev", "mdev", "min", "max"),
    *("session", "start", "end", "unix", "epoch", "timestamp", "zone"),
}
# No call takes so long, even in microseconds, and no Unix time is so early.
LEAST_UNIX_TIME = 1e8


WITH_UNIT = re.compile(rf"(.*\d)\s*({'|'.join(headings.TIME_UNITS)})")


def is_jmeter_log(table: Table) -> bool:
    return {"timestamp", "elapsed", "label"} <= set(map(simplify, table.header.cells)) and bool(
        {"responsecode", "success", "threadname"} & set(map(simplify, table.header.cells))
    )


def settle(table: Table) -> None:
    """Where two columns could be the response time, read the one that is certain, or ask."""
    if table.is_chosen(RESPONSE_TIME):
        return
    if RESPONSE_TIME not in table:
        _ask_if_unread(table)
    elif simplify(table.heading(RESPONSE_TIME)) not in headings.WHOLE_CALL_HEADINGS:
        _choose_among_rivals(table)


def seconds(table: Table, unit: str | None) -> float | None:
    """The size of the response times' unit. None if they should be seconds, but may not be."""
    if RESPONSE_TIME not in table:
        return None
    if has_units_in_cells(table):
        return 1.0
    heading, name = table.heading(RESPONSE_TIME), table.file.name
    stated = headings.seconds_named(table.unit(RESPONSE_TIME)) or headings.seconds_named(heading)
    given = SECONDS_IN[unit] if unit else None
    if stated and given and stated != given:
        raise UserError(f"The column {heading!r} of {name} contradicts `--unit {unit}`.")
    if stated or given:
        return stated or given
    if is_jmeter_log(table):
        return SECONDS_IN["ms"]
    if simplify(heading) not in headings.WHOLE_CALL_HEADINGS:
        raise UserError(f"The column {heading!r} of {name} does not say its unit. {GIVE_UNIT}")
    return None


def has_units_in_cells(table: Table) -> bool:
    """As `ping` prints them: 23.4 ms."""
    return RESPONSE_TIME in table and _has_units(table.look_at(table.places[RESPONSE_TIME]))


def read_with_units(batch: Batch) -> np.ndarray:
    """In seconds. Only the marks for a failed call and for no measurement need no unit."""

    def parse(text: str) -> float:
        if written := WITH_UNIT.fullmatch(text.casefold()):
            number = batch.number_in(RESPONSE_TIME, written[1])
            return number * headings.TIME_UNITS[written[2]] if number > 0 else number
        if (number := float(text)) not in (-1, 0):
            raise ValueError(text)
        return number

    return batch.parsed(RESPONSE_TIME, parse, np.nan, "a time with its unit, as the others are")


def kbits(table: Table) -> float:
    """The size of the throughputs' unit."""
    if THROUGHPUT not in table:
        return 1.0
    named = map(headings.kbits_named, (table.unit(THROUGHPUT), table.heading(THROUGHPUT)))
    return next(filter(None, named), 1.0)


def _ask_if_unread(table: Table) -> None:
    timings = list(filter(_is_a_timing, table.unread()))
    if "timestamp" in table and not table.is_chosen("timestamp"):
        # `time` is a moment in one log, and a length of time in another.
        column = table.look_at(table.places["timestamp"])
        if simplify(column.header) == "time" and _is_a_timing(column) and THROUGHPUT not in table:
            table.read_as("timestamp", None)
            timings.append(column)
    if THROUGHPUT not in table:
        table.ask_about([Doubt(each, RESPONSE_TIME) for each in timings], "a response time")


def _choose_among_rivals(table: Table) -> None:
    read = table.look_at(table.places[RESPONSE_TIME])
    others = [each for each in table.unread() if not each.is_named(LESSER_WORDS)]
    rivals = sorted([read, *filter(_is_a_timing, others)], key=lambda column: column.place)
    # JMeter's Latency ends with the first byte.
    elapsed = [column for column in rivals if simplify(column.header) == "elapsed"]
    if is_jmeter_log(table) and elapsed:
        table.read_as(RESPONSE_TIME, elapsed[0].place)
    elif len(rivals) > 1:
        table.read_as(RESPONSE_TIME, None)
        table.mark_in_doubt(rivals)
        choices = [option("column", f"{RESPONSE_TIME}={column.header}") for column in rivals]
        raise UserError(
            f"{table.file.name} has several columns that could be the response time:"
            f" {listed(column.header for column in rivals)}. Nothing was stored."
            f" Give {' or '.join(choices)} to say which."
        )


def _is_a_timing(column: UnreadColumn) -> bool:
    return column.is_named(TIMING_WORDS | headings.TIME_HEADINGS.keys()) and (
        _has_units(column) or max(column.numbers, default=LEAST_UNIX_TIME) < LEAST_UNIX_TIME
    )


def _has_units(column: UnreadColumn) -> bool:
    with_unit = sum(bool(WITH_UNIT.fullmatch(value.casefold())) for value in column.values)
    return 2 * with_unit >= len(column.values) > 0
