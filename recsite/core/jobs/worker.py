"""The Celery worker of one queue. It runs jobs in threads, and never forks."""

import logging
import os
import signal
import threading
import time
import warnings

from django.conf import settings
from django.db import Error, close_old_connections, connection
lazy from celery.exceptions import SecurityWarning
lazy from celery.signals import setup_logging, worker_ready

from recsite.core.db import schema
from recsite.core.errors import UnavailableError
from recsite.core.jobs import kinds, running
from recsite.core.jobs.attempts import OUTAGES
from recsite.core.models import Job
lazy from recsite.core.jobs import broker

logger = logging.getLogger(__name__)

JOBS_AT_ONCE = {kinds.SHORT: 2, kinds.LONG: 2, kinds.FETCH: 16}
IDLE_SECONDS = 20


def work_on(queue: str) -> None:
    """With no broker, Celery loads only when a job waits, and this returns once it is idle.

    So a quiet site keeps neither Celery nor the jobs' libraries in memory.
    """
    table = TableQueue(queue)
    while not (settings.BROKER_URL or table.waiting()):
        time.sleep(kinds.POLL_SECONDS)
    connection.close()

    @broker.app.task(name=broker.TASK)
    def run(job_id: str) -> None:
        try:
            (running.run_in_new_process if queue == kinds.LONG else running.run)(job_id)
        except OUTAGES as error:
            logger.warning("Could not start job %s, which will be sent again: %s", job_id, error)
        finally:
            table.handed_over.discard(job_id)
            connection.close()

    # Messages are JSON that names a row, so Celery's warning about pickle and root does not apply.
    warnings.simplefilter("ignore", SecurityWarning)
    setup_logging.connect(lambda **_: None, weak=False)
    if not settings.BROKER_URL:
        feeder = threading.Thread(target=table.feed_celery, name="feeder", daemon=True)
        worker_ready.connect(lambda **_: feeder.start(), weak=False)
    broker.app.Worker(
        hostname=f"{queue}-{os.getpid()}@{os.uname().nodename}",
        queues=[queue],
        pool="threads",
        concurrency=JOBS_AT_ONCE[queue],
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        quiet=True,
    ).start()


class TableQueue:
    """Stands in for a broker: the rows that wait are the queue, so no message can be lost."""

    def __init__(self, queue: str) -> None:
        self.queue = queue
        self.handed_over: set[str] = set()

    def waiting(self) -> list[str]:
        """The oldest jobs that could start now."""
        held = Job.objects.filter(state=Job.State.RUNNING).exclude(mutex="").values("mutex")
        rows = Job.objects.filter(state=Job.State.QUEUED, kind__in=kinds.names_on(self.queue))
        oldest = rows.exclude(mutex__in=held).order_by("created").values_list("pk", flat=True)
        try:
            close_old_connections()
            if found := list(map(str, oldest[: 2 * JOBS_AT_ONCE[self.queue]])):
                schema.require_known()
            return found
        except (Error, UnavailableError) as error:
            logger.warning("Could not look for jobs: %s", error)
            time.sleep(2)
            return []

    def feed_celery(self) -> None:
        last_busy = time.monotonic()
        while time.monotonic() < last_busy + IDLE_SECONDS:
            for job_id in self.waiting():
                if job_id not in self.handed_over:
                    self.handed_over.add(job_id)
                    broker.send(job_id, self.queue)
            if self.handed_over:
                last_busy = time.monotonic()
            time.sleep(kinds.POLL_SECONDS)
        os.kill(os.getpid(), signal.SIGTERM)
