"""What a worker does with a message: claim the job, and run it here or in a new process."""

import logging
import subprocess
import sys
from contextlib import suppress

from recsite.core.errors import UserError
from recsite.core.jobs import attempts, kinds, leases
from recsite.core.models import Job

logger = logging.getLogger(__name__)

# The time that a process gets to end by itself, once its job is over or cancelled.
GRACE_SECONDS = 3


def run(job_id: str) -> None:
    """A message for a job that is taken or over does nothing."""
    if job := leases.claim(job_id):
        run_claimed(job)


def run_claimed(job: Job) -> None:
    about = {"job": str(job.pk), "kind": job.kind, "attempt": job.attempt}
    try:
        if kind := kinds.kind_of(job):
            kind.attempt(job)
    except (*attempts.OUTAGES, OSError) as error:
        logger.error("A job was held up: %s", error, extra=about)
    except UserError, leases.LeaseLostError:
        # The reason, which may quote a user's file, is in the job's row.
        logger.info("A job stopped", extra=about)
    except Exception:
        logger.exception("A job failed", extra=about)


def run_in_new_process(job_id: str) -> None:
    """The job's memory then goes back to the system, and it can be stopped at any point.

    The process is a fresh start of this program. A fork would inherit the locks of our threads.
    We renew the lease too, so that it holds however slowly that process gets to run.
    """
    if not (job := leases.claim(job_id)):
        return
    program = [sys.executable, *sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]]
    command = [*program, "run_job", job_id, str(job.attempt)]
    lease = leases.Lease(job)
    with lease.held(), subprocess.Popen(command, stdin=subprocess.DEVNULL) as process:
        while process.poll() is None:
            was_lost = lease.is_lost
            with suppress(subprocess.TimeoutExpired):
                process.wait(GRACE_SECONDS if was_lost else leases.RENEWAL_SECONDS)
            if was_lost:
                process.kill()
    if process.returncode and not lease.is_lost:
        logger.error("A job ended with exit code %s", process.returncode, extra={"job": job_id})
        lease.release()
