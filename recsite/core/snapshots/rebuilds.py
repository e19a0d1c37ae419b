"""Making snapshots: a full build reads the database, and a compaction merges recent changes."""

from datetime import timedelta
from functools import partial

from django.utils import timezone

from recsite.core import db, domains, jobs
from recsite.core.domains import Summary
from recsite.core.importing.reports import ImportReport
from recsite.core.models import Change
from recsite.core.progress import Progress
from recsite.core.snapshots import changes, published
from recsite.core.snapshots.backlog import is_worth_a_build, lacks_an_import
from recsite.core.snapshots.overlay import open_newest
from recsite.core.storage import stored_files

# An import that has been silent for this long was interrupted, or told not to rebuild.
IMPORT_SILENCE = timedelta(seconds=20)
# Two more snapshots push a change out of the log, and a deleted user out of every file.
ERASURE_AGE = timedelta(hours=6)

# A build of a large site takes gigabytes, so a recommender has one at a time, on all hosts.
MUTEX = "build {domain}"
build_job = partial(
    jobs.job,
    queue=jobs.LONG,
    mutex=MUTEX,
    if_cancelled="All data stays stored, and the last snapshot goes on answering."
    " If a build is still needed, another starts in 15 minutes.",
)


@build_job("core.full_build", "Rebuild {domain}")
def full_build(progress: Progress, domain: str) -> Summary:
    return _build(domain, progress)


@build_job("core.compact", "Merge recent changes into {domain}")
def compact(progress: Progress, domain: str) -> Summary:
    subject = domains.named(domain)
    progress.step("Reading recent changes")
    current = open_newest(subject)
    if current is None or changes.waiting(domain, current.snapshot.position).rebuild_asked:
        return _build(domain, progress)
    progress.step("Merging")
    built = subject.compact(current.model, current.snapshot.summary, progress)
    published.publish(subject, built, current.position, progress)
    return built.summary


def rebuild(domain: str, progress: Progress) -> Summary:
    """A full build that begins after this call. All who wait for the same turn share one."""
    return full_build.run_here(progress, domain=domain)


def rebuild_if_asked(domain: str, progress: Progress) -> None:
    """End a job whose writes may have been too many to overlay."""
    if not lacks_an_import(domain):
        return
    written = changes.state(domain).position

    def is_in_the_answers() -> bool:
        snapshot = published.newest(domain)
        return snapshot is not None and snapshot.position >= written

    # The build that is running, or the one after it, may have begun after our last write.
    while not is_in_the_answers():
        if not jobs.wait_until_free(MUTEX.format(domain=domain), progress):
            rebuild(domain, progress)


def follows_import(domain: str, report: ImportReport) -> bool:
    """Whether an import should end with a build. A small one is in the answers without."""
    return lacks_an_import(domain) or is_worth_a_build(domain, report.stored)


def finish_import(domain: str, report: ImportReport, progress: Progress) -> None:
    """End an import's job, which is done only when its rows are in the answers."""
    progress.record("stored", report.stored)
    if lacks_an_import(domain):
        rebuild_if_asked(domain, progress)
    elif follows_import(domain, report):
        rebuild(domain, progress)


def is_building(domain: str) -> bool:
    return jobs.is_busy(domain, full_build, compact)


def request_repair(domain: str) -> None:
    """Replace a snapshot that cannot be opened: from the one before, or else from the database."""
    if not is_building(domain):
        compact.enqueue(domain=domain)


def request_if_due(domain: str) -> None:
    if not is_building(domain) and _is_due(domain):
        compact.enqueue(domain=domain)


def _build(domain: str, progress: Progress) -> Summary:
    position = changes.state(domain).position
    progress.step(f"Building {domain}")
    if lacks_an_import(domain):
        db.refresh_statistics()
    subject = domains.named(domain)
    built = subject.build(progress)
    published.publish(subject, built, position, progress)
    return built.summary


def _is_due(domain: str) -> bool:
    snapshot = published.newest(domain)
    if snapshot is None:
        return domains.named(domain).has_data() or changes.waiting(domain, 0).size > 0
    if not stored_files.exists(snapshot.file):
        return True
    now = timezone.now()
    waiting = changes.waiting(domain, snapshot.position)
    if waiting.rebuild_asked:
        return waiting.rebuild_asked < now - IMPORT_SILENCE
    if waiting.oldest:
        subject = domains.named(domain)
        return (
            waiting.size >= subject.compaction_size or waiting.oldest < now - subject.compaction_age
        )
    return Change.objects.filter(domain=domain, created__lt=now - ERASURE_AGE).exists()
