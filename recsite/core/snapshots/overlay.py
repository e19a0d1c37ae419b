"""A model made of a snapshot and the changes since."""

import logging
import threading

from recsite.core.domains import Domain
from recsite.core.errors import UnavailableError
from recsite.core.models import Snapshot
from recsite.core.snapshots import changes, published
from recsite.core.snapshots.changes import LogState
from recsite.core.storage.locks import ThreadLock

logger = logging.getLogger(__name__)

# One thread reads new changes for all. If its query takes longer, the others make their own.
PATIENCE_SECONDS = 0.25


class Overlaid[Model]:
    """`model` holds the log up to `position`. Threads use the model under `lock`."""

    def __init__(self, domain: Domain[Model], snapshot: Snapshot) -> None:
        self.domain = domain
        self.snapshot = snapshot
        self.file = published.open_arrays(snapshot)
        self.model = domain.load(self.file.arrays)
        self.position = snapshot.position
        self.lock = ThreadLock(f"the {domain.name} model")
        self._reading = threading.Lock()

    def catch_up(self, state: LogState) -> bool:
        """Take in every write up to this state. False if the snapshot can no longer serve."""
        if self.snapshot.position < state.floor or not self.file.is_intact():
            return False
        if state.position <= self.position:
            return True
        is_our_turn = self._reading.acquire(timeout=PATIENCE_SECONDS)
        try:
            return state.position <= self.position or self._take_in(state.position)
        finally:
            if is_our_turn:
                self._reading.release()

    def _take_in(self, up_to: int) -> bool:
        """The queries run outside the lock, so a slow one holds up no other thread's answer."""
        logged = changes.between(self.domain, self.position, up_to)
        if logged is None:
            return up_to <= self.position
        update = self.domain.read_changes(self.model, logged)
        with self.lock:
            if up_to > self.position:
                self.domain.overlay(self.model, update)
                self.position = up_to
        return True


def open_newest[Model](domain: Domain[Model], newer_than: int = 0) -> Overlaid[Model] | None:
    """The newest snapshot that can serve, brought up to date."""
    while True:
        before = changes.state(domain.name)
        usable = published.newest_first(domain.name).filter(
            format_version=domain.format_version(), pk__gt=newer_than
        )
        for snapshot in usable:
            try:
                overlaid = Overlaid(domain, snapshot)
            except (OSError, UnavailableError) as error:
                logger.warning("Snapshot %s cannot be used: %s", snapshot, error)
                continue
            if overlaid.catch_up(changes.state(domain.name)):
                return overlaid
        # A snapshot published meanwhile may have taken the place of those that we tried.
        if changes.state(domain.name).newest_snapshot == before.newest_snapshot:
            return None
