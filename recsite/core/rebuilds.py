"""Making snapshots: a full build reads the database, and a fold merges recent changes."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from recsite.core import changes, database, domains, jobs, pacing, snapshots, storage
from recsite.core.domains import Domain, Summary
from recsite.core.models import Change
from recsite.core.overlay import open_newest
from recsite.core.reports import ImportReport
from recsite.core.work import Work

# An import that has been silent for this long was interrupted, or told not to rebuild.
IMPORT_SILENCE = timedelta(seconds=20)
# Two more snapshots push a change out of the log, and a deleted user out of every file.
ERASURE_AGE = timedelta(hours=6)


@jobs.job("core.full_build", "Rebuild {domain}", queue=jobs.LONG)
@pacing.in_turns()
def full_build(work: Work, domain: str) -> Summary:
    return _build(domains.named(domain), work)


@jobs.job("core.compact", "Fold changes into {domain}", queue=jobs.LONG)
@pacing.in_turns()
def fold(work: Work, domain: str) -> Summary:
    subject = domains.named(domain)
    work.step("Reading recent changes")
    current = open_newest(subject)
    if current is None or changes.waiting(domain, current.snapshot.counter).rebuild_asked:
        return _build(subject, work)
    work.step("Merging")
    built = subject.fold(current.model, current.snapshot.summary, work)
    snapshots.publish(subject, built, current.number, work)
    return built.summary


def rebuild(domain: Domain[Any], work: Work) -> Summary:
    """A full build in this process. It is recorded as a job, so that beat starts no second one."""
    return full_build.run_here(work, domain=domain.name)


def lacks_an_import(domain: Domain[Any]) -> bool:
    snapshot = snapshots.newest(domain.name)
    return bool(changes.waiting(domain.name, snapshot.counter if snapshot else 0).rebuild_asked)


def rebuild_if_asked(domain: Domain[Any], work: Work) -> None:
    """End a job whose writes may have been too many to overlay."""
    if lacks_an_import(domain):
        rebuild(domain, work)


def follows_import(domain: Domain[Any], report: ImportReport) -> bool:
    """Whether an import should end with a build. A small one is in the answers without."""
    return lacks_an_import(domain) or (report.stored > 0 and domain.is_worth_a_build(report.stored))


def finish_import(domain: Domain[Any], report: ImportReport, work: Work) -> jobs.Report:
    """End an import's job, which is done only when its rows are in the answers."""
    if follows_import(domain, report):
        rebuild(domain, work)
    return report.as_json()


def request_repair(domain: Domain[Any]) -> None:
    """Replace a snapshot that cannot be opened: from the one before, or else from the database."""
    if not jobs.is_busy(domain.name, full_build, fold):
        fold.enqueue(domain=domain.name)


def request_if_due(domain: Domain[Any]) -> None:
    if not jobs.is_busy(domain.name, full_build, fold) and _is_due(domain):
        fold.enqueue(domain=domain.name)


def _build(domain: Domain[Any], work: Work) -> Summary:
    counter = changes.state(domain.name).number
    work.step(f"Building {domain.name}")
    if lacks_an_import(domain):
        database.refresh_statistics()
    built = domain.build(work)
    snapshots.publish(domain, built, counter, work)
    return built.summary


def _is_due(domain: Domain[Any]) -> bool:
    snapshot = snapshots.newest(domain.name)
    if snapshot is None or not storage.exists(snapshot.file):
        return True
    now = timezone.now()
    waiting = changes.waiting(domain.name, snapshot.counter)
    if waiting.rebuild_asked:
        return waiting.rebuild_asked < now - IMPORT_SILENCE
    if waiting.oldest:
        return waiting.size >= domain.fold_size or waiting.oldest < now - domain.fold_age
    return Change.objects.filter(domain=domain.name, created__lt=now - ERASURE_AGE).exists()
