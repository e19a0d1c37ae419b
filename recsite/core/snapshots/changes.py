"""The log of writes, from which every worker keeps its answers live."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from django.db import connection, transaction
from django.db.models import Max, Min, Q, Sum
from django.utils import timezone

from recsite.core.db import database
from recsite.core.models import Change

# The ids that changed, by kind: {"users": {"ann", "bo"}}. A kind that did not change is empty.
Touched = defaultdict[str, set[str]]

MOST_READ_WITH_STATE = 20

_TAKE_NUMBER = "UPDATE core_counter SET number = number + 1 WHERE domain = %(domain)s"
_LOG = """
INSERT INTO core_change (domain, number, touched, size, needs_rebuild, created)
SELECT domain, {number}, {touched}, %(size)s, %(needs_rebuild)s, %(created)s
FROM core_counter WHERE domain = %(domain)s
"""


class LogState(NamedTuple):
    """A domain's counter row, as one request saw it."""

    number: int
    newest_snapshot: int
    floor: int
    # The last few entries of the log, one a line, if they came with the row.
    latest: str | None = None

    def as_of(self, number: int) -> "LogState":
        """Without the writes after this one."""
        return LogState(min(number, self.number), self.newest_snapshot, self.floor)


class Waiting(NamedTuple):
    """The changes that no snapshot holds yet."""

    size: int
    oldest: datetime | None
    rebuild_asked: datetime | None


@dataclass
class LogEntry:
    """The log entry of a write in progress."""

    number: int
    touched: Touched = field(default_factory=lambda: defaultdict(set))
    needs_rebuild: bool = False

    def touch(self, kind: str, ids: Iterable[str]) -> None:
        """Have every worker take these in before its next answer."""
        self.touched[kind].update(ids)

    def require_rebuild(self) -> None:
        """For a write too large to reread. It enters the answers with the next full build."""
        self.needs_rebuild = True


@contextmanager
def writing(domain: str) -> Iterator[LogEntry]:
    """A write transaction. A domain's writers take turns, so keep it short.

    Do not ask the live model from inside one: it would take in changes that may be rolled back.
    """
    with transaction.atomic():
        [(number,)] = database.fetch(f"{_TAKE_NUMBER} RETURNING number", {"domain": domain})
        entry = LogEntry(number)
        yield entry
        values = _log_values(domain, sum(map(len, entry.touched.values())), entry.needs_rebuild)
        touched = json.dumps(entry.touched, default=list)
        log = _LOG.format(number="%(number)s", touched="%(touched)s")
        database.execute(log, values | {"number": number, "touched": touched})


def write_one(
    domain: str, statements: Iterable[str], values: dict[str, Any], kind: str, id_sql: str
) -> None:
    """A write that is all SQL, so that other writers never wait for Python while it runs.

    It touches one thing of this kind, whose id the SQL gives after the statements have run.
    """
    log = _LOG.format(number="number", touched=database.json_list_under(kind, id_sql))
    database.execute_together([_TAKE_NUMBER, *statements, log], values | _log_values(domain, 1))


def _log_values(domain: str, size: int, needs_rebuild: bool = False) -> dict[str, Any]:
    created = connection.ops.adapt_datetimefield_value(timezone.now())
    return {"domain": domain, "size": size, "needs_rebuild": needs_rebuild, "created": created}


def state(domain: str) -> LogState:
    sql = "SELECT number, newest_snapshot, floor FROM core_counter WHERE domain = %s"
    return LogState(*database.fetch(sql, [domain])[0])


def state_columns() -> str:
    """SQL for a `LogState` from `core_counter`, with the log after the number `%(held)s`.

    That spares a worker a query while its other requests wait.
    """
    entries = database.joined("touched", "\n")
    return f"""number, newest_snapshot, floor,
    CASE WHEN number - %(held)s BETWEEN 1 AND {MOST_READ_WITH_STATE} THEN (
        SELECT {entries} FROM core_change c WHERE c.domain = %(domain)s
        AND c.number > %(held)s AND c.number <= core_counter.number
    ) END"""


def touched_since(domain: str, after: int, up_to: LogState) -> Touched | None:
    """What these writes touched, and perhaps some before. None if any has left the log."""
    entries = up_to.latest.split("\n") if up_to.latest else []
    if len(entries) < up_to.number - after:
        sql = "SELECT touched FROM core_change WHERE domain = %s AND number > %s AND number <= %s"
        entries = [text for (text,) in database.fetch(sql, [domain, after, up_to.number])]
    if len(entries) < up_to.number - after:
        return None
    touched: Touched = defaultdict(set)
    for text in entries:
        for kind, ids in json.loads(text).items():
            touched[kind].update(ids)
    return touched


def waiting(domain: str, after: int) -> Waiting:
    totals = Change.objects.filter(domain=domain, number__gt=after).aggregate(
        total=Sum("size", default=0),
        oldest=Min("created"),
        rebuild_asked=Max("created", filter=Q(needs_rebuild=True)),
    )
    return Waiting(totals["total"], totals["oldest"], totals["rebuild_asked"])
