"""Locks whose every wait ends, in an error that says what was waited for."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from recsite.core import limits
from recsite.core.errors import UnavailableError
from recsite.core.storage import data_folder


@contextmanager
def file_lock(name: str, seconds: float | None = None) -> Iterator[None]:
    """Keeps out the other processes and threads that use this data folder."""
    seconds = seconds or limits.LOCK_WAIT_SECONDS
    lock = FileLock(data_folder.folder("locks") / name)
    try:
        lock.acquire(timeout=seconds)
    except Timeout:
        raise UnavailableError(
            f"Gave up after {seconds:g} s: another process holds locks/{name} in the data folder."
        ) from None
    try:
        yield
    finally:
        lock.release()


class ThreadLock:
    """Keeps out this process's other threads. The one that holds it may take it again."""

    def __init__(self, subject: str) -> None:
        self._subject = subject
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        if not self._lock.acquire(timeout=limits.LOCK_WAIT_SECONDS):
            raise UnavailableError(
                f"Gave up after {limits.LOCK_WAIT_SECONDS:g} s of waiting for {self._subject}."
            )

    def __exit__(self, *_: object) -> None:
        self._lock.release()
