"""What `serve` runs: the web server, Celery workers and beat."""

import gc
import logging
import multiprocessing
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.db import Error as DatabaseFailure
from django.db import connections
from django.urls import get_resolver

from recsite.core import jobs, live

# Python runs one thread at a time, so more would only add waiting. These cover slow requests.
THREADS_PER_WORKER = 3
CONNECTIONS_PER_WORKER = 1024
# Builds yield the processor to requests.
NICENESS = {jobs.SHORT: 5, jobs.LONG: 15}


def web(host: str, port: int, workers: int, in_each_worker: Callable[[], None]) -> None:
    from granian import Granian
    from granian.constants import HTTPModes, Interfaces
    from granian.log import LogLevels

    from recsite.wsgi import application

    # Kernels are loaded once, here. Each worker maps its own snapshots, so that it can let them go.
    _open_models()
    live.forget()
    connections.close_all()
    get_resolver().reverse_dict  # noqa: B018
    gc.collect()
    gc.freeze()

    def start_worker() -> Any:
        in_each_worker()
        _open_models()
        connections.close_all()
        live.start_keeper()
        return application

    multiprocessing.set_start_method("fork", force=True)
    Granian(
        "recsite.wsgi:application",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=workers,
        blocking_threads=THREADS_PER_WORKER,
        blocking_threads_idle_timeout=600,
        backpressure=CONNECTIONS_PER_WORKER,
        respawn_failed_workers=True,
        respawn_interval=0,
        workers_kill_timeout=3,
        log_level=LogLevels.error,
        log_dictconfig={"loggers": {"_granian": {"level": logging.ERROR}}},
    ).serve(target_loader=start_worker, wrap_loader=False)


def worker(queue: str) -> None:
    os.nice(NICENESS[queue])
    app = _celery()
    app.Worker(
        hostname=f"{queue}-{os.getpid()}@{os.uname().nodename}",
        queues=[queue],
        # A second short worker keeps beat's checks going while a slow blog is fetched.
        concurrency=2 if queue == jobs.SHORT else 1,
        # A build's memory goes back to the system with its process.
        max_tasks_per_child=1 if queue == jobs.LONG else None,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        quiet=True,
    ).start()


def beat() -> None:
    _celery().Beat(scheduler="celery.beat:Scheduler", quiet=True).run()


def _celery() -> Any:
    from celery.signals import setup_logging

    from recsite.core import queue

    # Messages are JSON that names a row, so Celery's warning about pickle and root does not apply.
    os.environ["C_FORCE_ROOT"] = "1"
    setup_logging.connect(lambda **_: None, weak=False)
    queue.create_embedded_queue()
    return queue.app


def _open_models() -> None:
    with suppress(DatabaseFailure):
        live.not_ready()
