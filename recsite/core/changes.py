"""The log of writes, from which every worker keeps its answers live."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from django.db import connection, transaction
from django.db.models import Max, Min, Q, Sum
from django.utils import timezone

from recsite.core import database
from recsite.core.models import Change

# The ids that changed, by kind: {"users": {"ann", "bo"}}. A kind that did not change is empty.
Touched = defaultdict[str, set[str]]


class State(NamedTuple):
    """A domain's counter row, as one request saw it."""

    number: int
    newest_snapshot: int
    floor: int


class Waiting(NamedTuple):
    """The changes that no snapshot holds yet."""

    size: int
    oldest: datetime | None
    rebuild_asked: datetime | None


@dataclass
class Entry:
    """The log entry of a write in progress."""

    number: int
    touched: Touched = field(default_factory=lambda: defaultdict(set))
    needs_rebuild: bool = False

    def touch(self, kind: str, ids: Iterable[str]) -> None:
        """Have every worker reread these before its next answer."""
        self.touched[kind].update(ids)

    def require_rebuild(self) -> None:
        """For a write too large to reread. It enters the answers with the next full build."""
        self.needs_rebuild = True


@contextmanager
def writing(domain: str) -> Iterator[Entry]:
    """A write transaction. A domain's writers take turns, so keep it short.

    Do not ask the live model from inside one: it would take in changes that may be rolled back.
    """
    with transaction.atomic():
        [(number,)] = database.fetch(
            "UPDATE core_counter SET number = number + 1 WHERE domain = %s RETURNING number",
            [domain],
        )
        entry = Entry(number)
        yield entry
        database.execute(
            "INSERT INTO core_change (domain, number, touched, size, needs_rebuild, created)"
            " VALUES (%s, %s, %s, %s, %s, %s)",
            [
                domain,
                number,
                json.dumps(entry.touched, default=list),
                sum(map(len, entry.touched.values())),
                entry.needs_rebuild,
                connection.ops.adapt_datetimefield_value(timezone.now()),
            ],
        )


def state(domain: str) -> State:
    sql = "SELECT number, newest_snapshot, floor FROM core_counter WHERE domain = %s"
    return State(*database.fetch(sql, [domain])[0])


def touched_between(domain: str, after: int, up_to: int) -> Touched | None:
    """What these writes touched, or None if some of them have left the log."""
    rows = database.fetch(
        "SELECT touched FROM core_change WHERE domain = %s AND number > %s AND number <= %s",
        [domain, after, up_to],
    )
    if len(rows) < up_to - after:
        return None
    touched: Touched = defaultdict(set)
    for (text,) in rows:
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
