"""A small restart loop whose children, and their children, never outlive it."""

import gc
import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

logger = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
GRACE_SECONDS = 5
POLL_SECONDS = 0.02
LONGEST_PAUSE_SECONDS = 16
STEADY_AFTER_SECONDS = 30


@dataclass
class Child:
    name: str
    target: Callable[[], None]
    runs_once: bool
    process: multiprocessing.process.BaseProcess | None = None
    started: float = 0.0
    start_at: float = 0.0
    pause: float = 0.25


class Supervisor:
    """Children are forked, so they share the libraries that this process has already loaded.

    That is safe only because this process has no other thread, whose locks they would inherit.
    OpenBLAS's do not count: it stops them before a fork.
    """

    def __init__(self) -> None:
        self.stopping = False
        self.restarts = 0
        self.failures = 0  # of children that run once
        self.children: list[Child] = []

    def __enter__(self) -> Supervisor:
        for number in STOP_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN or number == signal.SIGINT:
                signal.signal(number, self._ask_to_stop)
        return self

    def __exit__(self, *_: object) -> None:
        running = [child.process for child in self.children if child.process]
        for process in running:
            process.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for process in running:
            process.join(max(0, deadline - time.monotonic()))
            _kill_group(process)

    def add(self, name: str, target: Callable[[], None], runs_once: bool = False) -> None:
        """It starts at once, unless a stop has been asked for."""
        if not self.stopping:
            self.children.append(Child(name, target, runs_once))
            self._tend(self.children[-1])

    def run(self, until: Callable[[], bool] = lambda: False) -> None:
        """Keep every child running until told to stop, or until the condition holds."""
        while not self.stopping:
            for child in list(self.children):
                self._tend(child)
            if until():
                return
            time.sleep(POLL_SECONDS)

    def _tend(self, child: Child) -> None:
        now = time.monotonic()
        if child.process and not child.process.is_alive():
            if child.runs_once:
                self.failures += child.process.exitcode != 0
                _kill_group(child.process)
                self.children.remove(child)
                return
            # An idle worker ends on purpose, to give its memory back.
            if code := child.process.exitcode:
                logger.warning("%s ended with code %s. Restarting it.", child.name, code)
            _kill_group(child.process)
            self.restarts += 1
            was_steady = now - child.started > STEADY_AFTER_SECONDS
            child.pause = Child.pause if was_steady else min(2 * child.pause, LONGEST_PAUSE_SECONDS)
            child.process, child.start_at = None, now + child.pause
        if child.process is None and now >= child.start_at:
            # The collector would write to every object, and so give the child a copy of each.
            gc.freeze()
            fork = multiprocessing.get_context("fork")
            child.process = fork.Process(target=self._become, args=[child], name=child.name)
            child.started = now
            child.process.start()

    def _become(self, child: Child) -> None:
        # In its own group, a child can be ended with all that it started, and misses Ctrl-C.
        os.setpgid(0, 0)
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        exit_with_parent()
        child.target()

    def _ask_to_stop(self, *_: object) -> None:
        self.stopping = True


def exit_with_parent() -> None:
    """End this process's whole group when its parent dies, however that happens."""
    parent = multiprocessing.parent_process()

    def watch() -> None:
        if parent:
            parent.join()
            os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, name="lifeline", daemon=True).start()


def _kill_group(process: multiprocessing.process.BaseProcess) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid or 0, signal.SIGKILL)
    process.kill()
    process.join()
