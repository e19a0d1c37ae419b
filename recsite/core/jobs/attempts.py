"""One attempt at a job that has been claimed, and how its outcome is stored."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

from django.db import DatabaseError, InterfaceError, OperationalError
from django.db.models import QuerySet
from django.utils import timezone

from recsite.core.errors import UnavailableError, UserError
from recsite.core.ids import UNSTORABLE
from recsite.core.jobs.leases import Lease, LeaseLostError
from recsite.core.models import Job
from recsite.core.progress import Progress
from recsite.core.storage import stored_files, uploads

Report = dict[str, Any]

# These pass, so a job that meets one is sent again.
OUTAGES = (UnavailableError, OperationalError, InterfaceError)


def attempt(job: Job, function: Callable[..., Report], within: Progress | None = None) -> Report:
    lease = Lease(job, within)
    try:
        with lease.held(), ExitStack() as stack:
            arguments = dict(job.arguments)
            if job.upload:
                arguments["path"] = stack.enter_context(uploads.opened(job.upload, job.file_name))
            report = _with_earlier_attempts(function(lease, **arguments), job.report)
    except LeaseLostError, KeyboardInterrupt:
        # What stopped may be only the job or command around this one, which others still want.
        lease.release()
        raise
    except OUTAGES as error:
        with suppress(DatabaseError, *OUTAGES):
            lease.row.update(error=str(error))
        raise
    except Exception as error:
        recorded = lease.row.values_list("report", flat=True).first() or {}
        found = dict(error.findings) if isinstance(error, UserError) else {}
        finish(job, lease.row, Job.State.FAILED, error=_explain(error), report=recorded | found)
        raise
    finish(job, lease.row, Job.State.DONE, report=report, progress=1.0, error="")
    return report


def finish(job: Job, row: QuerySet[Job], state: str, **outcome: Any) -> bool:
    """End a job, unless `row` no longer finds it."""
    ended = row.update(state=state, step="", finished=timezone.now(), **_storable(outcome)) > 0
    if ended and job.upload and not Job.keeping_upload().filter(pk=job.pk).exists():
        stored_files.delete(job.upload)
    return ended


def _with_earlier_attempts(report: Report, earlier: dict[str, int]) -> Report:
    """Add what they recorded. The rows that they stored looked unchanged to this attempt."""
    totals = {name: report[name] + count for name, count in earlier.items() if name in report}
    if "stored" in totals and "unchanged" in report:
        seen_again = min(earlier["stored"], report["unchanged"])
        totals["stored"] = report["stored"] + seen_again
        totals["unchanged"] = report["unchanged"] - seen_again
    return report | totals


def _explain(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return f"An unexpected {type(error).__name__}. The worker's log has the details."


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
