"""What `serve` runs: the web server, Celery workers and beat."""

import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
lazy from granian import Granian
lazy from granian.constants import HTTPModes, Interfaces
lazy from granian.log import LogLevels
lazy from granian.server.mp import WorkerProcess

from recsite.core import jobs, limits
from recsite.core.jobs import schedule
from recsite.core.jobs.worker import work_on
from recsite.server import web_worker

# Python runs one thread at a time, so more would only add waiting. These cover slow requests.
THREADS_PER_WORKER = 3
SHARED_MEMORY = "/dev/shm"


@contextmanager
def shared_metrics() -> Iterator[None]:
    """A folder in which workers add up their figures.

    It is in memory where that is possible: writing to a mapped file on a full disk kills a process.
    """
    place = SHARED_MEMORY if os.access(SHARED_MEMORY, os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="recsite-metrics-", dir=place) as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        yield


def web(host: str, port: int, workers: int, load: Callable[[], Any] = web_worker.start) -> None:
    """Each worker calls `load` for its WSGI application."""
    # Granian has no option for this, so it is pinned to the version tested. A worker that is not
    # forked loads every library again, which takes four times as long and a copy's memory.
    WorkerProcess._spawn_method = "fork"
    Granian(
        "recsite",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=workers,
        blocking_threads=THREADS_PER_WORKER,
        blocking_threads_idle_timeout=600,
        backpressure=limits.QUEUED_PER_WORKER,
        backpressure_timeout=limits.QUEUE_WAIT_MS,
        respawn_failed_workers=True,
        respawn_interval=0,
        workers_kill_timeout=3,
        log_level=LogLevels.error,
        log_dictconfig=settings.LOGGING | {"loggers": {"_granian": {"propagate": True}}},
    ).serve(target_loader=load, wrap_loader=False)


def worker(queue: str) -> None:
    # Celery announces its shutdown there, past the logging set-up.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if queue == jobs.LONG:
        schedule.start(schedule.WORKER)
    work_on(queue)


def beat() -> None:
    schedule.start(schedule.BEAT)
    threading.Event().wait()
