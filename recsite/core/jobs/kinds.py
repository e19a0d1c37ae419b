"""Declaring a kind of job, and asking for one."""

import hashlib
import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone
from django.utils.text import Truncator

from recsite.core.errors import ConflictError, UserError
from recsite.core.jobs import attempts, leases
from recsite.core.jobs.attempts import Report
from recsite.core.models import Job
from recsite.core.progress import Progress
from recsite.core.storage import uploads
lazy from recsite.core.jobs import broker

# Each queue has a worker of its own, so that none holds up another. Builds and imports are long.
# A fetch waits on other people's servers, and leaves heavy computing to another job.
SHORT, LONG, FETCH = QUEUES = ("short", "long", "fetch")
UNFINISHED = (Job.State.QUEUED, Job.State.RUNNING)
POLL_SECONDS = 0.2
# In a report: the id of the job that took the work over.
CONTINUED = "continued in job"


@dataclass(frozen=True)
class JobKind:
    name: str
    function: Callable[..., Report]
    title: str
    queue: str
    domain: str
    mutex: str
    if_cancelled: str

    def enqueue(
        self, upload: UploadedFile | None = None, requested_by: Any = None, **arguments: Any
    ) -> Job:
        """Have a worker run this, or join an equal job that is still waiting.

        The arguments are stored as JSON. An upload reaches the function as `path`, and is deleted
        when the job ends. Call this after the writes that the job must see have been committed.
        """
        stored, file_name = (uploads.save(upload), upload.name or "") if upload else ("", "")
        job = self._describe(arguments, stored, file_name)
        job.requested_by = requested_by
        if waiting := _waiting_like(job):
            return waiting
        job.save(force_insert=True)
        transaction.on_commit(partial(send, job))
        return job

    def enqueue_with_upload_of(self, earlier: Job, requested_by: Any, **arguments: Any) -> Job:
        """Take over the upload that a preview or a failed import has kept."""
        job = self._describe(arguments, earlier.upload, earlier.file_name)
        job.requested_by = requested_by
        report = earlier.report | {CONTINUED: str(job.pk)}
        with transaction.atomic():
            if not Job.keeping_upload().filter(pk=earlier.pk).update(upload="", report=report):
                raise ConflictError("The file is no longer kept. Upload it again.")
            job.save(force_insert=True)
        transaction.on_commit(partial(send, job))
        return job

    def run_here(self, progress: Progress, **arguments: Any) -> Report:
        """Run this in this process when its turn comes, or share a run that has not yet begun.

        If the process dies, a worker finishes the job.
        """
        job = self._describe(arguments)
        with transaction.atomic():
            if waiting := _waiting_like(job):
                job = waiting
            else:
                job.save(force_insert=True)
            claimed = leases.claim(job.pk)
        if not claimed:
            progress.step(f"Waiting for: {job.title}")
        while not job.is_over:
            if claimed:
                with suppress(leases.LeaseLostError):
                    return self.attempt(claimed, progress)
            _wait_a_moment(job.mutex, progress)
            job.refresh_from_db()
            claimed = leases.claim(job.pk)
        if job.state != Job.State.DONE:
            raise UserError(f"{job.title}: {job.error}")
        return job.report

    def attempt(self, claimed: Job, within: Progress | None = None) -> Report:
        report = attempts.attempt(claimed, self.function, within)
        if claimed.mutex and settings.BROKER_URL:
            # The message of a job that had to wait for this one has been spent.
            for waiting in Job.objects.filter(mutex=claimed.mutex, state=Job.State.QUEUED):
                send(waiting)
        return report

    def cancel(self, **arguments: Any) -> None:
        """Stop every unfinished job of this kind that has these arguments."""
        given = {f"arguments__{name}": value for name, value in arguments.items()}
        for job in Job.objects.filter(kind=self.name, state__in=UNFINISHED, **given):
            self.stop(job)

    def stop(self, job: Job) -> bool:
        """False if the job was already over. A running one stops at its next step."""
        row = Job.objects.filter(pk=job.pk, state__in=UNFINISHED)
        error = f"Cancelled. {self.if_cancelled}".strip()
        return attempts.finish(job, row, Job.State.CANCELLED, error=error)

    def _describe(self, arguments: dict[str, Any], stored: str = "", file_name: str = "") -> Job:
        request = json.dumps([self.name, arguments, stored], sort_keys=True)
        return Job(
            kind=self.name,
            title=Truncator(self.title.format(file=file_name, **arguments)).chars(200),
            domain=self.domain or arguments.get("domain", ""),
            arguments=arguments,
            upload=stored,
            file_name=file_name,
            fingerprint=hashlib.sha256(request.encode()).hexdigest(),
            mutex=self.mutex.format(**arguments),
            lease_until=timezone.now() + leases.LEASE,
        )


_kinds: dict[str, JobKind] = {}


def job(
    name: str,
    title: str,
    *,
    queue: str = SHORT,
    domain: str = "",
    mutex: str = "",
    if_cancelled: str = "",
) -> Callable[[Callable[..., Report]], JobKind]:
    """Declare `function(progress, **arguments) -> report`.

    Rows store the name and the arguments, so a change to either needs a migration. The title and
    the mutex may use the arguments, and the title `{file}`. Of the jobs with one mutex, only one
    runs at a time. An operator can cancel a job only if `if_cancelled` says what then stays stored.
    """

    def declare(function: Callable[..., Report]) -> JobKind:
        _kinds[name] = JobKind(name, function, title, queue, domain, mutex, if_cancelled)
        return _kinds[name]

    return declare


def kind_of(job: Job) -> JobKind | None:
    """None for a job that another version asked for."""
    return _kinds.get(job.kind)


def names_on(queue: str) -> list[str]:
    return [kind.name for kind in _kinds.values() if kind.queue == queue]


def send(job: Job) -> None:
    """Without a broker there is nothing to send: the workers watch the table."""
    if settings.BROKER_URL and (kind := kind_of(job)):
        broker.send(str(job.pk), kind.queue)


def wait_until_free(mutex: str, progress: Progress) -> bool:
    """Wait for the job that holds this mutex now. False if there is none."""
    holder = Job.objects.filter(mutex=mutex, state=Job.State.RUNNING)
    if job := holder.first():
        progress.step(f"Waiting for: {job.title}")
        while holder.filter(pk=job.pk).exists():
            _wait_a_moment(mutex, progress)
        if cancelled := Job.objects.filter(pk=job.pk, state=Job.State.CANCELLED).first():
            raise UserError(f"{job.title}: {cancelled.error}")
    return job is not None


def _wait_a_moment(mutex: str, progress: Progress) -> None:
    """Commands can run with no beat, so whoever waits also frees a mutex whose holder has died."""
    time.sleep(POLL_SECONDS)
    progress.advance(0)
    dead = Job.objects.filter(mutex=mutex, state=Job.State.RUNNING, lease_until__lt=timezone.now())
    if dead.exists():
        dead.update(state=Job.State.QUEUED)


def _waiting_like(job: Job) -> Job | None:
    return Job.objects.filter(fingerprint=job.fingerprint, state=Job.State.QUEUED).first()
