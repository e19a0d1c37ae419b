"""The site's own upkeep."""

from datetime import timedelta

from django.core.management import call_command
from django.db import connection
from django.utils import timezone

from recsite.core import db, domains, jobs
from recsite.core.jobs import records, schedule
from recsite.core.models import Job
from recsite.core.progress import Progress
from recsite.core.snapshots import published, rebuilds
from recsite.core.storage import stored_files, uploads

CLEAN_UP_EVERY = timedelta(hours=1)

schedule.on_tick(records.resend_overdue)


@schedule.on_tick
def request_due_snapshots() -> None:
    for domain in domains.every():
        rebuilds.request_if_due(domain.name)


@schedule.on_tick
def request_clean_up() -> None:
    recent = Job.objects.filter(created__gt=timezone.now() - CLEAN_UP_EVERY)
    if not recent.filter(kind=clean_up.name).exists():
        clean_up.enqueue()


@schedule.every(60, schedule.WORKER)
def delete_local_strays() -> None:
    """Every worker's host has copies of its own, and a job would reach only one."""
    for folder, wanted in _files_in_use().items():
        stored_files.delete_local_strays(folder, wanted)


@jobs.job("core.clean_up", "Clean up")
def clean_up(progress: Progress) -> jobs.Report:
    deleted = records.delete_old()
    call_command("clearsessions")
    if not db.is_postgres():
        connection.empty_log()  # type: ignore[attr-defined]
    for folder, wanted in _files_in_use().items():
        stored_files.delete_shared_strays(folder, wanted)
    return {"old jobs deleted": deleted}


def _files_in_use() -> dict[str, set[str]]:
    holders = Job.objects.filter(state__in=jobs.UNFINISHED) | Job.keeping_upload()
    return {
        uploads.FOLDER: set(holders.values_list("upload", flat=True)),
        published.FOLDER: published.files_in_use(),
    }
