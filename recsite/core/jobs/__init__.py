"""Background work. A row records each job; a Celery message only names the row.

So a lost message or a killed worker costs only time: when the lease runs out, the job is sent
again. Every job must be safe to run twice.
"""

import hashlib
import json
import logging
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import DatabaseError, InterfaceError, OperationalError, transaction
from django.db.models import F, Q
from django.utils import timezone
from django.utils.text import Truncator

from recsite.core.errors import UnavailableError, UserError
from recsite.core.ids import UNSTORABLE
from recsite.core.jobs.leases import LEASE, LeasedProgress, LeaseLostError
from recsite.core.models import Job
from recsite.core.progress import Progress
from recsite.core.storage import stored_files, uploads

logger = logging.getLogger(__name__)

# Each queue has its own worker, so that builds do not hold up short jobs.
SHORT, LONG = "short", "long"
UNFINISHED = (Job.State.QUEUED, Job.State.RUNNING)
MOST_ATTEMPTS = 5
LONGEST_PATIENCE = timedelta(minutes=5)
# An upload may name a user who has since been erased.
UPLOAD_KEPT = timedelta(hours=20)

Report = dict[str, Any]


@dataclass(frozen=True)
class JobKind:
    name: str
    function: Callable[..., Report]
    title: str
    queue: str
    domain: str

    def enqueue(self, upload: UploadedFile | None = None, **arguments: Any) -> Job:
        """Have a worker run this, or join an equal job that is still waiting.

        The arguments are stored as JSON. An upload reaches the function as `path`, and is deleted
        when the job ends. Call this after the writes that the job must see have been committed.
        """
        job = self._describe(arguments, upload)
        if waiting := Job.objects.filter(
            fingerprint=job.fingerprint, state=Job.State.QUEUED
        ).first():
            return waiting
        job.save(force_insert=True)
        transaction.on_commit(partial(_send, job))
        return job

    def run_here(self, progress: Progress, **arguments: Any) -> Report:
        """Run this now, in this process. If the process dies, a worker finishes the job."""
        job = self._describe(arguments)
        job.state, job.attempt = Job.State.RUNNING, 1
        job.save(force_insert=True)
        return _attempt(job, within=progress)

    def _describe(self, arguments: dict[str, Any], upload: UploadedFile | None = None) -> Job:
        stored = uploads.save(upload) if upload else ""
        request = json.dumps([self.name, arguments, stored], sort_keys=True)
        title = self.title.format(file=upload.name if upload else "", **arguments)
        return Job(
            kind=self.name,
            title=Truncator(title).chars(200),
            domain=self.domain or arguments.get("domain", ""),
            arguments=arguments,
            upload=stored,
            fingerprint=hashlib.sha256(request.encode()).hexdigest(),
            lease_until=timezone.now() + LEASE,
        )


_kinds: dict[str, JobKind] = {}


def job(
    name: str, title: str, *, queue: str = SHORT, domain: str = ""
) -> Callable[[Callable[..., Report]], JobKind]:
    """Declare `function(work, **arguments) -> report`. The title may use them, and `{file}`.

    Rows store the name and the arguments, so a change to either needs a migration.
    """

    def declare(function: Callable[..., Report]) -> JobKind:
        kind = JobKind(name, function, title, queue, domain)
        _kinds[kind.name] = kind
        return kind

    return declare


def is_busy(domain: str, *kinds: JobKind, **arguments: Any) -> bool:
    """Whether such a job is on its way, or has only just failed.

    A job that lacks one of `arguments` counts too: it works for every value of it.
    """
    just_failed = Q(state=Job.State.FAILED, finished__gt=timezone.now() - LEASE)
    recent = Job.objects.filter(
        Q(state__in=UNFINISHED) | just_failed, domain=domain, kind__in=[k.name for k in kinds]
    )
    return any(
        all(given.get(name, value) == value for name, value in arguments.items())
        for given in recent.values_list("arguments", flat=True)
    )


def run(job_id: str) -> None:
    """Claim a job and run it. A message for a job that is taken or over does nothing."""
    with transaction.atomic():
        claimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
            state=Job.State.RUNNING, attempt=F("attempt") + 1, lease_until=timezone.now() + LEASE
        )
        if not claimed:
            return
        claim = Job.objects.get(pk=job_id)
    about = {"job": job_id, "kind": claim.kind, "attempt": claim.attempt}
    try:
        _attempt(claim, within=Progress())
    except (UnavailableError, OperationalError, InterfaceError, OSError) as error:
        logger.error("A job was held up: %s", error, extra=about)
    except (UserError, LeaseLostError):
        # The reason, which may quote a user's file, is in the job's row.
        logger.info("A job stopped", extra=about)
    except Exception:
        logger.exception("A job failed", extra=about)


def resend_overdue() -> None:
    """Send again each job whose message was lost or whose worker went silent."""
    now = timezone.now()
    overdue = Job.objects.filter(state__in=UNFINISHED, lease_until__lt=now)
    for late in overdue:
        still_late = overdue.filter(pk=late.pk)
        is_stale = late.upload and late.created < now - UPLOAD_KEPT
        if late.attempt >= MOST_ATTEMPTS or is_stale or late.kind not in _kinds:
            reason = late.error or "no worker finished it. One may have run out of memory."
            error = f"Given up after {late.attempt} attempts: {reason}"
            if still_late.update(state=Job.State.FAILED, error=error, finished=now):
                _delete_upload(late)
        elif still_late.update(state=Job.State.QUEUED, lease_until=now + _patience(late, now)):
            _send(late)


def _patience(job: Job, now: datetime) -> timedelta:
    """A job may only be waiting behind long ones, and each spare message costs a process."""
    if job.state == Job.State.RUNNING:
        return LEASE
    return min(max(LEASE, (now - job.created) / 4), LONGEST_PATIENCE)


def _attempt(job: Job, within: Progress) -> Report:
    progress = LeasedProgress(job, within)
    try:
        with progress.renewing(), ExitStack() as stack:
            given = {"path": stack.enter_context(uploads.opened(job.upload))} if job.upload else {}
            report = _kinds[job.kind].function(progress, **job.arguments, **given)
    except LeaseLostError:
        raise
    except (UnavailableError, OperationalError, InterfaceError) as error:
        # These pass, so the job is left to be sent again.
        with suppress(DatabaseError, InterfaceError):
            progress.row.update(error=str(error))
        raise
    except Exception as error:
        _finish(progress, Job.State.FAILED, error=_explain(error))
        raise
    _finish(progress, Job.State.DONE, report=report, progress=1.0, error="")
    return report


def _explain(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return f"An unexpected {type(error).__name__}. The worker's log has the details."


def _finish(progress: LeasedProgress, state: str, /, **outcome: Any) -> None:
    if progress.row.update(state=state, step="", finished=timezone.now(), **_storable(outcome)):
        _delete_upload(progress.job)


def _storable(value: Any) -> Any:
    """Reports and errors quote users' files, and Postgres takes no NUL, even in JSON."""
    match value:
        case str():
            return UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", value)
        case dict():
            return {_storable(key): _storable(each) for key, each in value.items()}
        case list() | tuple():
            return [_storable(each) for each in value]
    return value


def _delete_upload(job: Job) -> None:
    if job.upload:
        stored_files.delete(job.upload)


def _send(job: Job) -> None:
    from recsite.core.jobs import queue

    queue.send(str(job.pk), _kinds[job.kind].queue)
