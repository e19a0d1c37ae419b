"""How a large write reaches the answers: laid over the snapshot, or by a new build.

Commands can run with no worker to compact the log. So what waits beside a snapshot must stay small.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from recsite.core import db, domains
from recsite.core.progress import Progress
from recsite.core.snapshots import changes, published
from recsite.core.snapshots.changes import LogEntry


class BulkWrite:
    """A write in many short transactions, such as an import.

    Workers reread what it touches, until that is too much for them. From there on it asks for a
    build, and its job should end with `rebuilds.rebuild_if_asked` or `rebuilds.finish_import`.
    """

    def __init__(self, domain: str, progress: Progress | None = None, figure: str = "stored"):
        self.domain = domain
        self.rows = 0
        self._room = domains.named(domain).most_overlaid
        self._progress, self._figure = progress or Progress(), figure

    @contextmanager
    def transaction(self) -> Iterator[LogEntry]:
        if self.rows:
            db.let_writers_pass()
        with changes.writing(self.domain) as entry:
            yield entry

    def wrote(
        self, entry: LogEntry, rows: int, kind: str, ids: Iterable[str], reread: int = 0
    ) -> None:
        """Count rows that a transaction changed. `ids` is read only while there is room.

        Where one id may stand for very many rows, `reread` says how many workers would read.
        """
        if not rows:
            return
        self.rows += rows
        self._progress.record(self._figure, self.rows)
        touched = set(ids) if self._room >= 0 else set()
        self._room -= max(len(touched), reread)
        if self._room >= 0:
            entry.touch(kind, touched)
        else:
            entry.require_rebuild()


def lacks_an_import(domain: str) -> bool:
    """Whether a write that was too large to overlay is still missing from the answers."""
    snapshot = published.newest(domain)
    return bool(changes.waiting(domain, snapshot.position if snapshot else 0).rebuild_asked)


def is_worth_a_build(domain: str, rows: int) -> bool:
    """Whether the model should learn from overlaid rows now, and not at the next compaction."""
    subject, snapshot = domains.named(domain), published.newest(domain)
    return rows > 0 and (
        snapshot is None
        or rows > subject.rows_that_can_wait(snapshot.summary)
        or changes.waiting(domain, snapshot.position).size > subject.most_overlaid
    )
