"""Background work. A row records each job; a Celery message only names the row.

So a lost message or a killed worker costs only time: when the lease runs out, the job is sent
again. Every job must be safe to run twice.
"""

from recsite.core.jobs.attempts import Report
from recsite.core.jobs.kinds import (
    FETCH,
    LONG,
    SHORT,
    UNFINISHED,
    JobKind,
    job,
    kind_of,
    wait_until_free,
)
from recsite.core.jobs.records import busy_with, cancel, is_busy, note_erasure
from recsite.core.jobs.running import run

__all__ = [
    "FETCH",
    "LONG",
    "SHORT",
    "UNFINISHED",
    "JobKind",
    "Report",
    "busy_with",
    "cancel",
    "is_busy",
    "job",
    "kind_of",
    "note_erasure",
    "run",
    "wait_until_free",
]
