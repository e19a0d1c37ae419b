"""A model made of a snapshot and the changes since."""

import logging
from typing import Generic

from recsite.core.domains import Domain, Model
from recsite.core.errors import UnavailableError
from recsite.core.models import Snapshot
from recsite.core.snapshots import changes, published
from recsite.core.snapshots.changes import LogState

logger = logging.getLogger(__name__)


class Overlaid(Generic[Model]):
    def __init__(self, domain: Domain[Model], snapshot: Snapshot) -> None:
        self.domain = domain
        self.snapshot = snapshot
        self.file = published.open_arrays(snapshot)
        self.model = domain.load(self.file.arrays)
        self.number = snapshot.counter
        self.is_damaged = False

    def check_file(self) -> None:
        self.is_damaged = not self.file.is_intact()

    def catch_up(self, state: LogState) -> bool:
        """Take in every write up to this state. False if the snapshot can no longer serve."""
        if self.snapshot.counter < state.floor or self.is_damaged:
            return False
        if state.number > self.number:
            touched = changes.touched_since(self.domain.name, self.number, state)
            if touched is None:
                return False
            self.domain.overlay(self.model, touched)
            self.number = state.number
        return True


def open_newest(
    domain: Domain[Model], newer_than: int = 0, catching_up: bool = True
) -> Overlaid[Model] | None:
    """The newest snapshot that can serve, brought up to date unless the caller will do that."""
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
            state = changes.state(domain.name)
            if overlaid.catch_up(state if catching_up else state.as_of(overlaid.number)):
                return overlaid
        # A snapshot published meanwhile may have taken the place of those that we tried.
        if changes.state(domain.name).newest_snapshot == before.newest_snapshot:
            return None
