"""Each process's live models, which hold every acknowledged write."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from django.db import close_old_connections

from recsite.core import domains, limits
from recsite.core.domains import Domain
from recsite.core.errors import NewerVersionError, UnavailableError
from recsite.core.progress import Progress
from recsite.core.snapshots import backlog, changes, published, rebuilds
from recsite.core.snapshots.changes import LogState
from recsite.core.snapshots.overlay import Overlaid, open_newest
from recsite.core.storage import stored_files
from recsite.core.storage.locks import ThreadLock, file_lock

logger = logging.getLogger(__name__)

RETRY_SECONDS = 2
REFRESH_SECONDS = 2
PREPARATION_SECONDS = 120
# A smaller snapshot opens in a few milliseconds, so the request that finds it new opens it.
OPENED_AHEAD_BYTES = 32 * limits.MB


class Live[Model]:
    """Which of a domain's snapshots this process answers from."""

    def __init__(self, domain: Domain[Model]) -> None:
        self.domain = domain
        self.current: Overlaid[Model] | None = None
        self._opening = ThreadLock(f"the {domain.name} snapshot to open")
        self._failed_snapshot = -1
        self._retry_at = 0.0

    def up_to(self, state: LogState, is_in_a_hurry: bool = False) -> Overlaid[Model]:
        """A model with every write up to `state`. In a hurry, a large new snapshot can wait."""
        held = self.current
        if (
            held
            and held.snapshot.pk < state.newest_snapshot
            and not (is_in_a_hurry and held.file.size > OPENED_AHEAD_BYTES)
        ):
            held = self._replace(held, state, newer_than=held.snapshot.pk)
        while held is None or not held.catch_up(state):
            if (held := self._replace(held, state)) is None:
                raise self._why_not_ready()
        return held

    def is_in_use(self) -> bool:
        """Until it is, neither the recommender's libraries nor its kernels need to load."""
        return self.current is not None or self.domain.has_data()

    def refresh(self) -> None:
        """Open a new snapshot and take in new writes, so that no request has to."""
        position_held = self.current.position if self.current else 0
        state = changes.state(self.domain.name)
        if state.position < position_held:
            # The database has gone back in time, as after a failover to a replica that lagged.
            self.current = None
        if self.is_in_use():
            self.up_to(state)

    def _replace(
        self, held: Overlaid[Model] | None, state: LogState, newer_than: int = 0
    ) -> Overlaid[Model] | None:
        """With `newer_than`, `held` answers meanwhile, and stays if no newer snapshot opens."""
        if held is None:
            # In the first seconds after an install, the kernels may not be on disk yet.
            with preparing(self.domain.name):
                pass
        with self._opening:
            # Or else another thread has just replaced it.
            if self.current is held:
                self.current = self._open(state, newer_than) or (held if newer_than else None)
            return self.current

    def _open(self, state: LogState, newer_than: int) -> Overlaid[Model] | None:
        if state.newest_snapshot == self._failed_snapshot and time.monotonic() < self._retry_at:
            return None
        opened = open_newest(self.domain, newer_than)
        if opened is None or opened.snapshot.pk < state.newest_snapshot:
            self._failed_snapshot = state.newest_snapshot
            self._retry_at = time.monotonic() + RETRY_SECONDS
            # Two versions would take turns replacing each other's snapshots.
            if not self._is_outdated():
                rebuilds.request_repair(self.domain.name)
        if opened:
            self.domain.warm_up(opened.model)
            opened.catch_up(changes.state(self.domain.name))
        return opened

    def _is_outdated(self) -> bool:
        newest = published.newest(self.domain.name)
        return newest is not None and newest.format_version > self.domain.format_version()

    def _why_not_ready(self) -> UnavailableError:
        if self._is_outdated():
            return NewerVersionError(f"The {self.domain.name} snapshot was built")
        return UnavailableError(f"The {self.domain.name} snapshot is being built.")


class serving:  # noqa: N801
    """`with serving(domain) as model`: the live model, for this thread alone.

    A view passes the state that came with its key check, which saves a query. Other threads wait
    for the block to end, so make no query in it.
    """

    def __init__(self, domain: str, state: LogState | None = None) -> None:
        state = state or changes.state(domain)
        self._overlaid = _live(domain).up_to(state, is_in_a_hurry=_refresher is not None)

    def __enter__(self) -> Any:
        self._overlaid.lock.__enter__()
        return self._overlaid.model

    def __exit__(self, *_: object) -> None:
        self._overlaid.lock.__exit__()


_models: dict[str, Live[Any]] = {}
_refresher: threading.Thread | None = None


def _live(domain: str) -> Live[Any]:
    return _models.get(domain) or _models.setdefault(domain, Live(domains.named(domain)))


def state_held(domain: str) -> LogState | None:
    """That of this process's model, if it has one open. `serving` it takes no query."""
    held = _live(domain).current
    return LogState(held.position, held.snapshot.pk, held.snapshot.position) if held else None


def answering() -> list[Domain[Any]]:
    """The recommenders whose models web workers hold."""
    return [domain for domain in domains.every() if domain.answers_from_snapshot]


def preparing(domain: str) -> AbstractContextManager[None]:
    """Held while this host gets a recommender ready for its first data."""
    return file_lock(f"preparing-{domain}", PREPARATION_SECONDS)


def ensure_built(domain: str, progress: Progress) -> None:
    """For commands, which cannot count on a worker: build whatever the answers lack."""
    if not backlog.lacks_an_import(domain):
        _live(domain).current = open_newest(domains.named(domain))
        if _live(domain).current:
            return
    rebuilds.rebuild(domain, progress)


def not_ready() -> list[str]:
    """Open the models that are in use, and give the reason for each that cannot answer."""
    reasons = []
    for domain in answering():
        try:
            state = changes.state(domain.name)
            if _live(domain.name).is_in_use():
                with serving(domain.name, state):
                    pass
        except UnavailableError as error:
            reasons.append(str(error))
    return list(dict.fromkeys(reasons))


def forget() -> None:
    _models.clear()


def start_refresher() -> None:
    """Keep this process's models current from a thread, also while no request comes."""
    global _refresher
    _refresher = threading.Thread(target=_refresh_forever, name="refresher", daemon=True)
    _refresher.start()


def _refresh_forever() -> None:
    while True:
        time.sleep(REFRESH_SECONDS)
        for domain in answering():
            _try_to(f"refresh the {domain.name} model", _live(domain.name).refresh)
        _try_to("delete old snapshots", _delete_strays)


def _delete_strays() -> None:
    stored_files.delete_local_strays(published.FOLDER, published.files_in_use())


def _try_to(task: str, action: Callable[[], None]) -> None:
    try:
        action()
    except UnavailableError:
        pass
    except Exception as error:
        logger.warning("Could not %s: %s", task, error)
        close_old_connections()
