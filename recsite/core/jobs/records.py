"""Looking after the table of jobs: what is on its way, overdue, unwanted or old."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from recsite.core.errors import ConflictError
from recsite.core.jobs import attempts, kinds
from recsite.core.jobs.kinds import UNFINISHED, JobKind
from recsite.core.jobs.leases import LEASE
from recsite.core.models import IS_PREVIEW, Job

MOST_ATTEMPTS = 5
LONGEST_PATIENCE = timedelta(minutes=5)
# Beat would otherwise ask at once for the work that an operator has just stopped.
REST_AFTER_CANCELLING = timedelta(minutes=15)

# Uploads, arguments, reports and errors can name people, who must be gone within a day of being
# erased. The clean-up runs every hour.
UPLOAD_KEPT = timedelta(hours=20)
JOBS_KEPT = timedelta(hours=22)
FAILURES_KEPT = timedelta(days=30)


def is_busy(domain: str, *of_kinds: JobKind) -> bool:
    """Whether it is too soon to ask for another such job."""
    return _recent(domain, of_kinds).exists()


def busy_with(argument: str, domain: str, *of_kinds: JobKind) -> set[Any]:
    """The values of an argument for which it is too soon. One query finds all."""
    every = _recent(domain, of_kinds).values_list("arguments", flat=True)
    return {given.get(argument) for given in every}


def _recent(domain: str, of_kinds: Iterable[JobKind]) -> QuerySet[Job]:
    """Such jobs as are on their way, or have only just failed or been stopped."""
    now = timezone.now()
    recent = (
        Q(state__in=UNFINISHED)
        | Q(state=Job.State.FAILED, finished__gt=now - LEASE)
        | Q(state=Job.State.CANCELLED, finished__gt=now - REST_AFTER_CANCELLING)
    )
    return Job.objects.filter(recent, domain=domain, kind__in=[kind.name for kind in of_kinds])


def cancel(job: Job) -> None:
    """For an operator. Cancelling a job twice is no mistake."""
    kind = kinds.kind_of(job)
    if not (kind and kind.if_cancelled):
        raise ConflictError("This job cannot be cancelled: it would leave its work half done.")
    kind.stop(job)


def resend_overdue() -> None:
    """Send again each job whose message was lost or whose worker went silent."""
    now = timezone.now()
    overdue = Job.objects.filter(state__in=UNFINISHED, lease_until__lt=now)
    for late in overdue:
        still_late = overdue.filter(pk=late.pk)
        is_stale = late.upload and late.created < now - UPLOAD_KEPT
        if late.attempt >= MOST_ATTEMPTS or is_stale or not kinds.kind_of(late):
            reason = late.error or "no worker finished it. One may have run out of memory."
            error = f"Given up after {late.attempt} attempts: {reason}"
            attempts.finish(late, still_late, Job.State.FAILED, error=error)
        elif still_late.update(state=Job.State.QUEUED, lease_until=now + _patience(late, now)):
            kinds.send(late)


def note_erasure(domain: str) -> None:
    """Call when a person is erased. Any of the domain's jobs so far may name them."""
    Job.objects.filter(domain=domain, may_name_erased=False).update(may_name_erased=True)


def delete_old() -> int:
    """Failures stay for weeks, but not their details if those may name somebody who was erased."""
    now = timezone.now()
    old = Job.objects.filter(finished__lt=now - JOBS_KEPT)
    # A preview's question is no failure.
    deleted, _ = old.exclude(
        ~IS_PREVIEW, state=Job.State.FAILED, finished__gt=now - FAILURES_KEPT
    ).delete()
    for job in old.filter(may_name_erased=True):
        old.filter(pk=job.pk).update(
            title=job.kind.rpartition(".")[2].replace("_", " ").capitalize(),
            error="The details are gone, since they might have named a person who was erased.",
            arguments={},
            report={},
            upload="",
            file_name="",
            fingerprint="",
            may_name_erased=False,
        )
    return deleted


def _patience(job: Job, now: datetime) -> timedelta:
    """A job may only be waiting behind long ones, and spare messages would pile up."""
    if job.state == Job.State.RUNNING:
        return LEASE
    return min(max(LEASE, (now - job.created) / 4), LONGEST_PATIENCE)
