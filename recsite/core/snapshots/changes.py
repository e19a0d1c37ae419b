"""The log of writes, from which every worker keeps its answers live.

An entry is a JSON object with a list for each kind of change. A string in it is the id of something
to reread. An object is a record of the change itself, which workers take in as it is.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from django.db import connection, transaction
from django.db.models import Max, Min, Q, Sum
from django.utils import timezone

from recsite.core import db
from recsite.core.db import schema
from recsite.core.domains import Changes, Domain
from recsite.core.errors import NewerVersionError
from recsite.core.models import Change

# From `core_counter`: what `state_from` takes.
STATE_COLUMNS = f"position, newest_snapshot, floor, {schema.VERSION}"

_STATE = f"SELECT {STATE_COLUMNS} FROM core_counter WHERE domain = %s"
_ADVANCE = (
    f"UPDATE core_counter SET position = position + 1 WHERE domain = %s RETURNING {STATE_COLUMNS}"
)
_APPEND = (
    "INSERT INTO core_change (domain, position, touched, size, needs_rebuild, created)"
    " VALUES (%s, %s, %s, %s, %s, %s)"
)
_ENTRIES = (
    "SELECT touched FROM core_change WHERE domain = %s AND position > %s AND position <= %s"
    " ORDER BY position"
)


class LogState(NamedTuple):
    """A domain's counter row, as one request saw it."""

    position: int
    newest_snapshot: int
    floor: int


class Waiting(NamedTuple):
    """The changes that no snapshot holds yet."""

    size: int
    oldest: datetime | None
    rebuild_asked: datetime | None


@dataclass
class LogEntry(Changes):
    """The log entry of a write in progress."""

    position: int = field(kw_only=True)
    needs_rebuild: bool = False

    def touch(self, kind: str, ids: Iterable[str]) -> None:
        """Have every worker reread these before its next answer."""
        self.touched[kind].update(ids)

    def record(self, kind: str, change: Mapping[str, Any]) -> None:
        """Hand every worker the change itself, as JSON, so that none has to reread anything."""
        self.records[kind].append(dict(change))

    def require_rebuild(self) -> None:
        """For a write too large to reread. It enters the answers with the next full build."""
        self.needs_rebuild = True


@contextmanager
def writing(domain: str) -> Iterator[LogEntry]:
    """A write transaction. A domain's writers take turns, so keep it short.

    Do not ask the live model from inside one: it would take in changes that may be rolled back.
    """
    with transaction.atomic():
        entry = LogEntry(position=state_from(*db.fetch_prepared(_ADVANCE, [domain])[0]).position)
        yield entry
        _append(domain, entry)


def state(domain: str) -> LogState:
    return state_from(*db.fetch_prepared(_STATE, [domain])[0])


def state_from(position: int, newest_snapshot: int, floor: int, schema_version: int) -> LogState:
    """Every read and write begins here, so none goes on once the tables are newer than the code."""
    schema.require_known(schema_version)
    return LogState(position, newest_snapshot, floor)


def between(domain: Domain[Any], after: int, up_to: int) -> Changes | None:
    """What the writes at these log positions changed. None if any has left the log."""
    entries = db.fetch_prepared(_ENTRIES, [domain.name, after, up_to])
    if len(entries) < up_to - after:
        return None
    found = Changes()
    for (text,) in entries:
        for kind, items in json.loads(text).items():
            if kind not in domain.change_kinds:
                raise NewerVersionError(f"A change to {domain.name} ({kind!r}) was logged")
            for item in items:
                if isinstance(item, str):
                    found.touched[kind].add(item)
                else:
                    found.records[kind].append(item)
    return found


def waiting(domain: str, after: int) -> Waiting:
    totals = Change.objects.filter(domain=domain, position__gt=after).aggregate(
        total=Sum("size", default=0),
        oldest=Min("created"),
        rebuild_asked=Max("created", filter=Q(needs_rebuild=True)),
    )
    return Waiting(totals["total"], totals["oldest"], totals["rebuild_asked"])


def _append(domain: str, entry: LogEntry) -> None:
    items: defaultdict[str, list[Any]] = defaultdict(list)
    for kind, some in [*entry.touched.items(), *entry.records.items()]:
        items[kind] += some
    size = sum(map(len, items.values()))
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    row = [domain, entry.position, json.dumps(items), size, entry.needs_rebuild, now]
    db.fetch_prepared(_APPEND, row)
