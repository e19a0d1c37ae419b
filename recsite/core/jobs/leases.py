"""A running job's hold on its row."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import Error, connection, transaction
from django.utils import timezone

from recsite.core.models import Job
from recsite.core.progress import Progress

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=20)
RENEWAL_SECONDS = 1


class LeaseLostError(Exception):
    """Another worker has taken the job over."""


class LeasedProgress(Progress):
    """Progress that is saved in a job's row, and passed on to the progress around it."""

    def __init__(self, job: Job, within: Progress) -> None:
        super().__init__()
        self.job = job
        self.row = Job.objects.filter(pk=job.pk, attempt=job.attempt, finished=None)
        self._within = within
        self._lost = False

    def step(self, label: str, total: float | None = None) -> None:
        self._within.step(label, total)
        super().step(label, total)

    def advance(self, amount: float = 1) -> None:
        if self._lost:
            raise LeaseLostError
        self._within.advance(amount)
        super().advance(amount)

    def confirm(self) -> None:
        self._within.confirm()
        if not self._renew():
            raise LeaseLostError

    @contextmanager
    def renewing(self) -> Iterator[None]:
        stop = threading.Event()
        thread = threading.Thread(target=self._renew_until, args=[stop], daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    @transaction.atomic
    def _renew(self) -> bool:
        return (
            self.row.update(
                state=Job.State.RUNNING,
                lease_until=timezone.now() + LEASE,
                step=self.label[:200],
                progress=self.fraction,
            )
            > 0
        )

    def _renew_until(self, stop: threading.Event) -> None:
        while not stop.wait(RENEWAL_SECONDS):
            try:
                self._lost = not self._renew()
            except Error as error:
                logger.warning("Could not renew the lease of job %s: %s", self.job.pk, error)
                connection.close()
        connection.close()
