"""Each process's live models, which hold every acknowledged write."""

import logging
import threading
import time
from typing import Any, Generic

from django.db import close_old_connections

from recsite.core import domains, limits
from recsite.core.domains import Domain, Model
from recsite.core.errors import UnavailableError
from recsite.core.jobs import pacing
from recsite.core.progress import Progress
from recsite.core.snapshots import changes, published, rebuilds
from recsite.core.snapshots.changes import LogState
from recsite.core.snapshots.overlay import Overlaid, open_newest
from recsite.core.storage import stored_files

logger = logging.getLogger(__name__)

RETRY_SECONDS = 2
KEEPER_SECONDS = 2
CHANGES_PER_STEP = 200
# A smaller snapshot opens in a few milliseconds, so the request that finds it new opens it.
OPENED_AHEAD_BYTES = 32 * limits.MB


class Live(Generic[Model]):
    def __init__(self, domain: Domain[Model]) -> None:
        self.domain = domain
        self.lock = threading.RLock()
        self._opening = threading.Lock()
        self.current: Overlaid[Model] | None = None
        self._failed_snapshot = -1
        self._retry_at = 0.0

    def model(self, state: LogState) -> Model:
        """The model, with every write up to `state`. The caller holds the lock."""
        current = self.current
        if (
            current
            and current.snapshot.pk < state.newest_snapshot
            and not (_keeper and current.file.size > OPENED_AHEAD_BYTES)
        ):
            current = self._open(state, newer_than=current.snapshot.pk) or current
        if current is None or not current.catch_up(state):
            self.current = None
            current = self._open(state)
        if current is None:
            raise UnavailableError(f"The {self.domain.name} snapshot is being built.")
        self.current = current
        return current.model

    def keep_up(self) -> None:
        """Open a new snapshot and take in new writes, so that no request has to."""
        state, held, newer = changes.state(self.domain.name), self.current, None
        if held:
            held.check_file()
        if held and held.snapshot.pk < state.newest_snapshot:
            newer = self._open(state, newer_than=held.snapshot.pk, catching_up=False)
        if newer:
            self._work_off_backlog(newer, held)
        with self.lock:
            if newer and self.current is held:
                self.current = newer
            self.model(changes.state(self.domain.name))

    def _work_off_backlog(self, newer: Overlaid[Model], held: Overlaid[Model] | None) -> None:
        """Take in what was written during a build, in small steps, while `held` still answers."""
        pace = pacing.Pace(time.thread_time)
        while (state := changes.state(self.domain.name)).number > newer.number + CHANGES_PER_STEP:
            while newer.number < state.number:
                step = state.as_of(newer.number + CHANGES_PER_STEP)
                if self.current is not held or not newer.catch_up(step):
                    return
                pace.give_way()
            # Or else the writes that come meanwhile could keep ahead of us for ever.
            pace.rest /= 2

    def reopen(self) -> bool:
        with self.lock:
            self.current = open_newest(self.domain)
            return self.current is not None

    def _open(
        self, state: LogState, newer_than: int = 0, catching_up: bool = True
    ) -> Overlaid[Model] | None:
        with self._opening:
            if state.newest_snapshot == self._failed_snapshot and time.monotonic() < self._retry_at:
                return None
            opened = open_newest(self.domain, newer_than, catching_up)
            if opened is None or opened.snapshot.pk < state.newest_snapshot:
                self._failed_snapshot = state.newest_snapshot
                self._retry_at = time.monotonic() + RETRY_SECONDS
                rebuilds.request_repair(self.domain.name)
            if opened:
                self.domain.warm_up(opened.model)
            return opened


class serving:  # noqa: N801
    """`with serving(domain) as model`: the live model, for this thread alone.

    A view passes the state that came with its key check, which saves a query.
    """

    def __init__(self, domain: str, state: LogState | None = None) -> None:
        self._live = _live(domain)
        self._state = state or changes.state(domain)

    def __enter__(self) -> Any:
        # A system call lets other threads run, and inside the lock they would only queue for it.
        if current := self._live.current:
            current.check_file()
        self._live.lock.acquire()
        try:
            return self._live.model(self._state)
        except BaseException:
            self._live.lock.release()
            raise

    def __exit__(self, *_: object) -> None:
        self._live.lock.release()


_models: dict[str, Live[Any]] = {}
_keeper: threading.Thread | None = None


def _live(domain: str) -> Live[Any]:
    return _models.get(domain) or _models.setdefault(domain, Live(domains.named(domain)))


def number_held(domain: str) -> int:
    """The last write that this process's model holds."""
    current = _models[domain].current if domain in _models else None
    return current.number if current else 0


def ensure_built(domain: str, progress: Progress) -> None:
    """For commands, which cannot count on a worker: build whatever the answers lack."""
    if rebuilds.lacks_an_import(domain) or not _live(domain).reopen():
        rebuilds.rebuild(domain, progress)


def not_ready() -> list[str]:
    """Open every model, and name those that cannot answer."""
    names = []
    for domain in domains.every():
        try:
            with serving(domain.name):
                pass
        except UnavailableError:
            names.append(domain.name)
    return names


def forget() -> None:
    _models.clear()


def start_keeper() -> None:
    """Keep this process's models current from a thread, also while no request comes."""
    global _keeper
    _keeper = threading.Thread(target=_keep_up_forever, name="keeper", daemon=True)
    _keeper.start()


def _keep_up_forever() -> None:
    while True:
        time.sleep(KEEPER_SECONDS)
        for domain in domains.every():
            try:
                _live(domain.name).keep_up()
                stored_files.delete_local_strays(published.FOLDER, published.files_in_use())
            except UnavailableError:
                pass
            except Exception as error:
                logger.warning("Could not refresh the %s model: %s", domain.name, error)
                close_old_connections()
