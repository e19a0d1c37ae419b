"""Background work that rests while the machine is busy.

A low priority is not enough. The scheduler still gives such work a third of a busy core, and the
Postgres process that reads for it has the usual priority.
"""

import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import psutil
from django.db import connection

BUSY_SHARE = 0.6
REST_PER_SECOND_OF_WORK = 6.0
TURN_SECONDS = 0.05
# A small build is over by then.
UNPACED_SECONDS = 1

_is_background = False


class Pace:
    """`own_time` is the processor time of the work: its thread's, or its whole process's."""

    def __init__(self, own_time: Callable[[], float]) -> None:
        self.rest = REST_PER_SECOND_OF_WORK
        self._own_time = own_time
        self._resumed = self._looked = time.monotonic()
        self._used = own_time()
        psutil.cpu_percent()

    def give_way(self) -> None:
        """Rest while others keep the machine busy, for up to `rest` times the work just done."""
        now = time.monotonic()
        deadline = now + self.rest * (now - self._resumed)
        while self._others_share() > BUSY_SHARE and (left := deadline - time.monotonic()) > 0:
            time.sleep(min(left, TURN_SECONDS))
        self._resumed = time.monotonic()

    def _others_share(self) -> float:
        """Of all processors, since the last look."""
        now, used = time.monotonic(), self._own_time()
        own = (used - self._used) / max(now - self._looked, 1e-6) / (os.cpu_count() or 1)
        self._looked, self._used = now, used
        return psutil.cpu_percent() / 100 - own


def become_background() -> None:
    """For the worker that builds. Somebody is waiting for a command, so that is never paced."""
    global _is_background
    _is_background = True
    os.nice(10)


@contextmanager
def in_turns() -> Iterator[None]:
    """In the background, an alarm makes the work inside give way after each turn."""
    if not _is_background:
        yield
        return
    pace: Pace | None = None

    def end_turn(*_: object) -> None:
        nonlocal pace
        pace = pace or Pace(time.process_time)
        # Others may be waiting for a transaction's locks.
        if not connection.in_atomic_block:
            pace.give_way()
        signal.setitimer(signal.ITIMER_REAL, TURN_SECONDS)

    signal.signal(signal.SIGALRM, end_turn)
    signal.setitimer(signal.ITIMER_REAL, UNPACED_SECONDS)
    try:
        yield
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
