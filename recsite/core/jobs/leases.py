"""A running job's hold on its row, which one thread renews for all the jobs of a process."""

import logging
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import Error, IntegrityError, connection, transaction
from django.db.models import F
from django.utils import timezone

from recsite.core.db import schema
from recsite.core.errors import UnavailableError
from recsite.core.models import Job
from recsite.core.progress import Progress

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=20)
RENEWAL_SECONDS = 1


class LeaseLostError(Exception):
    """The job was cancelled, or another worker has taken it over."""


def claim(job_id: str) -> Job | None:
    """None if the job is taken or over, or if a running job holds its mutex.

    A host that is older than the database leaves every job to the newer hosts.
    """
    schema.require_known()
    waiting = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    try:
        with transaction.atomic():
            claimed = waiting.update(
                state=Job.State.RUNNING,
                attempt=F("attempt") + 1,
                lease_until=timezone.now() + LEASE,
            )
            return Job.objects.get(pk=job_id) if claimed else None
    except IntegrityError:
        return None


class Lease(Progress):
    """One attempt's progress. It is saved in the job's row, and passed on to `within`."""

    def __init__(self, job: Job, within: Progress | None = None) -> None:
        super().__init__()
        self.job = job
        self.row = Job.objects.filter(pk=job.pk, attempt=job.attempt, finished=None)
        self.is_lost = False
        self._within = within or Progress()
        self._counts: Counter[str] = Counter()

    def step(self, label: str, total: float | None = None) -> None:
        self._within.step(label, total)
        super().step(label, total)

    def advance(self, amount: float = 1) -> None:
        if self.is_lost:
            raise LeaseLostError
        self._within.advance(amount)
        super().advance(amount)

    def record(self, name: str, total: int) -> None:
        # The report that was read with the claim holds the totals of the earlier attempts.
        self._counts[name] = total
        if not self.row.update(report=dict(Counter(self.job.report) + self._counts)):
            raise LeaseLostError

    def confirm(self) -> None:
        self._within.confirm()
        if not self.renew():
            raise LeaseLostError

    def renew(self) -> bool:
        # A process that only watches the job has no step, and must leave the job's own alone.
        shown = {"step": self.label[:200], "progress": self.fraction} if self.label else {}
        until = timezone.now() + LEASE
        try:
            with transaction.atomic():
                return self.row.update(state=Job.State.RUNNING, lease_until=until, **shown) > 0
        except IntegrityError:
            return False

    def release(self) -> None:
        """Have the job sent again without waiting for the lease to run out."""
        self.row.update(lease_until=timezone.now())

    @contextmanager
    def held(self) -> Iterator[None]:
        _renewer.add(self)
        try:
            yield
        finally:
            _renewer.remove(self)


class _Renewer:
    """Its thread, and so its connection, lasts only while there are leases."""

    def __init__(self) -> None:
        self._leases: set[Lease] = set()
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None

    def add(self, lease: Lease) -> None:
        with self._changed:
            self._leases.add(lease)
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="leases", daemon=True)
                self._thread.start()

    def remove(self, lease: Lease) -> None:
        with self._changed:
            self._leases.remove(lease)
            self._changed.notify()

    def _run(self) -> None:
        while leases := self._next_round():
            try:
                with transaction.atomic():
                    for lease in leases:
                        lease.is_lost = lease in self._leases and not lease.renew()
            except (Error, UnavailableError) as error:
                logger.warning("Could not renew the leases of running jobs: %s", error)
                connection.close()
        connection.close()

    def _next_round(self) -> list[Lease]:
        with self._changed:
            if self._changed.wait_for(lambda: not self._leases, RENEWAL_SECONDS):
                self._thread = None
            # In one order, so that two processes never wait for each other's rows.
            return sorted(self._leases, key=lambda lease: lease.job.pk)


_renewer = _Renewer()
