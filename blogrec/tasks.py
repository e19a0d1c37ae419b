import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.db.models import F, Q
from django.utils import timezone

from blogrec.constants import BLOGS
from blogrec.models import Blog
from blogrec.operations import blogs, builds
from recsite.core import jobs
from recsite.core.errors import UserError
from recsite.core.importing.jobs import import_job
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.tables.columns import ReadOptions
from recsite.core.jobs import schedule
from recsite.core.models import Job
from recsite.core.progress import Progress
from recsite.core.snapshots import rebuilds
lazy from blogrec.importing import fetches, files
lazy from blogrec.importing.sites.visit import TurnOverError
lazy from blogrec.operations import evaluation

EVALUATION_AGE = timedelta(days=1)
# Fetches share a few threads, so a slow one lets others go first after this long.
TURN_SECONDS = 30
CLAIM_TIME = timedelta(seconds=5)
# How long a fetch waits for the job that updates its lists, by that job's state.
PATIENCE_SECONDS: dict[str, float] = {Job.State.QUEUED: 15, Job.State.RUNNING: 60}


@import_job("blogs.import_posts", "Import {file} into {blog}", BLOGS)
def import_posts(
    progress: Progress,
    path: Path,
    reading: ReadOptions,
    blog: str,
    site_url: str = "",
    restore: bool = False,
    post_type: str = "",
    **_: Any,
) -> ImportReport:
    found, report = files.import_posts(blog, path, site_url, reading, progress, restore, post_type)
    if not reading.dry_run:
        builds.update_here(found, progress)
    return report


@jobs.job(
    "blogs.refresh",
    "Fetch the posts of {blog}",
    queue=jobs.FETCH,
    domain=BLOGS,
    mutex="fetch {blog}",
    if_cancelled="The posts that it has stored stay. The next refresh fetches the rest.",
)
def refresh(
    progress: Progress, blog: str, thorough: bool = True, resume: bool = False
) -> jobs.Report:
    found = blogs.get(blog)
    try:
        report = fetches.refresh(found, progress, thorough, resume, _turn_timer()).as_json()
    except TurnOverError:
        rest = refresh.enqueue(blog=blog, thorough=thorough, resume=True)
        return {"gave way to": "other blogs", "continued in job": str(rest.pk)}
    finally:
        is_behind = Blog.objects.filter(pk=found.pk).exclude(ranked=F("revision")).exists()
        update = update_lists.enqueue(blog=blog) if is_behind else None
    if update and thorough and not _ends_soon(update, progress):
        report["continued in job"] = str(update.pk)
    return report


def _turn_timer() -> Callable[[], bool]:
    """Whether a fetch that starts now has had its turn, while another blog's is waiting."""
    ends = time.monotonic() + TURN_SECONDS
    refreshes = Job.objects.filter(kind=refresh.name)
    running = refreshes.filter(state=Job.State.RUNNING).values("mutex")
    waiting = refreshes.filter(state=Job.State.QUEUED).exclude(mutex__in=running)

    def is_over() -> bool:
        # A job that was asked for just now may be about to get a free thread.
        kept_waiting = waiting.filter(created__lte=timezone.now() - CLAIM_TIME)
        return time.monotonic() > ends and kept_waiting.exists()

    return is_over


def _ends_soon(job: Job, progress: Progress) -> bool:
    """Somebody asked for this fetch, and expects the lists to be there when it is done."""
    began = time.monotonic()
    progress.step(job.title)
    while not job.is_over and time.monotonic() - began < PATIENCE_SECONDS[job.state]:
        time.sleep(0.1)
        progress.advance(0)
        job.refresh_from_db()
    return job.is_over


@jobs.job("blogs.update_lists", "Update the related posts of {blog}", domain=BLOGS)
def update_lists(progress: Progress, blog: str) -> jobs.Report:
    found = Blog.objects.filter(public_id=blog).first()
    if found and not builds.update_quickly(found, progress):
        return {"continued in job": str(rebuilds.compact.enqueue(domain=BLOGS).pk)}
    return {}


@jobs.job("blogs.evaluate", "Score the methods on {blog}", queue=jobs.LONG, domain=BLOGS)
def evaluate(progress: Progress, blog: str) -> jobs.Report:
    Blog.objects.filter(public_id=blog).update(evaluated=timezone.now())
    try:
        return {row[0]: row[1] for row in evaluation.evaluate(blogs.get(blog), progress).rows}
    except UserError as error:
        return {"not scored": str(error)}


def fetch_if_new(blog: Blog) -> Job | None:
    """After a blog's details have changed: start whatever work they call for."""
    if not blog.source or not blog.refreshed:
        # A fetch that has begun sets `refreshed`, so this one is of the blog's former address.
        for job in Job.objects.filter(mutex=f"fetch {blog.public_id}", state=Job.State.RUNNING):
            refresh.stop(job)
    if blog.source and not blog.refreshed:
        return refresh.enqueue(blog=blog.public_id, thorough=True)
    if blog.ranked != blog.revision:
        update_lists.enqueue(blog=blog.public_id)
    return None


def unfinished_fetch(blog: Blog) -> Job | None:
    return Job.objects.filter(mutex=f"fetch {blog.public_id}", state__in=jobs.UNFINISHED).first()


def delete_blog(blog: Blog) -> None:
    """Its jobs stop first, or they would go on calling the blog's server, or store it again."""
    for kind in (refresh, import_posts, evaluate):
        kind.cancel(blog=blog.public_id)
    blogs.delete(blog)


@schedule.on_tick
def request_refreshes() -> None:
    now = timezone.now()
    fetched = (
        Blog.objects.exclude(source="").exclude(refresh_minutes=0).exclude(paused_until__gt=now)
    )
    busy = jobs.busy_with("blog", BLOGS, refresh)
    for name, refreshed, minutes in fetched.values_list(
        "public_id", "refreshed", "refresh_minutes"
    ):
        is_due = not refreshed or refreshed + timedelta(minutes=minutes) <= now
        if is_due and name not in busy:
            refresh.enqueue(blog=name, thorough=False)


@schedule.on_tick
def request_updates() -> None:
    """For imports that were interrupted or told not to rebuild, and for the front page's score."""
    now = timezone.now()
    quiet = Blog.objects.filter(changed__lt=now - rebuilds.IMPORT_SILENCE)
    is_building = rebuilds.is_building(BLOGS)
    busy = jobs.busy_with("blog", BLOGS, update_lists, import_posts)
    for name in quiet.exclude(ranked=F("revision")).values_list("public_id", flat=True):
        if not is_building and name not in busy:
            update_lists.enqueue(blog=name)
    unscored = Q(evaluated=None) | Q(evaluated__lt=F("changed")) & Q(
        evaluated__lt=now - EVALUATION_AGE
    )
    busy = jobs.busy_with("blog", BLOGS, evaluate)
    for name in quiet.filter(unscored, ranked__gt=0).values_list("public_id", flat=True):
        if name not in busy:
            evaluate.enqueue(blog=name)
