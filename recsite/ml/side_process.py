"""For a rare page that needs heavy libraries, which a web worker would otherwise keep for good."""

import importlib
import multiprocessing
import threading
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any

IDLE_SECONDS = 20
LONGEST_CALL_SECONDS = 60


class SideProcess:
    """Starts at the first call, and ends when no call has come for a while."""

    def __init__(self, module: str) -> None:
        """The module must need no Django. Only the side process imports it."""
        self._module = module
        self._lock = threading.Lock()
        self._pool: ProcessPoolExecutor | None = None
        self._timer = threading.Timer(IDLE_SECONDS, self.stop)

    def call(self, function: str, *arguments: Any) -> Any:
        try:
            with self._lock:
                spawn = multiprocessing.get_context("spawn")
                self._pool = self._pool or ProcessPoolExecutor(1, spawn)
                self._stop_later()
                answer = self._pool.submit(_call, self._module, function, arguments)
            return answer.result(LONGEST_CALL_SECONDS)
        except BrokenExecutor:
            self.stop()
            raise

    def stop(self) -> None:
        """Calls that are under way still finish."""
        with self._lock:
            if self._pool:
                self._pool.shutdown(wait=False)
            self._pool = None

    def _stop_later(self) -> None:
        self._timer.cancel()
        self._timer = threading.Timer(IDLE_SECONDS, self.stop)
        self._timer.daemon = True
        self._timer.start()


def _call(module: str, function: str, arguments: tuple[Any, ...]) -> Any:
    return getattr(importlib.import_module(module), function)(*arguments)
