from pathlib import Path
from typing import Any

from django.utils import timezone

from recommender.movies.constants import MOVIES
from recommender.movies.limits import ERASURE_DELAY
from recommender.movies.operations import (
    merges,  # noqa: F401
)
from recsite.core import jobs
from recsite.core.importing.jobs import import_job
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.tables.columns import ReadOptions
from recsite.core.jobs import schedule
from recsite.core.progress import Progress
from recsite.core.snapshots import published, rebuilds
lazy from recommender.movies.importing import files, scales


@import_job("movies.import_likes", "Import likes from {file}", MOVIES)
def import_likes(
    progress: Progress, path: Path, reading: ReadOptions, **given: Any
) -> ImportReport:
    report = _import_likes(path, reading, progress, given)
    if not reading.dry_run:
        rebuilds.finish_import(MOVIES, report, progress)
    return report


@import_job("movies.import_export", "Import a personal export", MOVIES, jobs.SHORT)
def import_export(
    progress: Progress, path: Path, reading: ReadOptions, **given: Any
) -> ImportReport:
    """One person's likes are overlaid at once, so this seldom waits for a build."""
    report = _import_likes(path, reading, progress, given)
    if not reading.dry_run:
        rebuilds.rebuild_if_asked(MOVIES, progress)
    return report


@import_job("movies.import_movies", "Import movies from {file}", MOVIES)
def import_movies(progress: Progress, path: Path, reading: ReadOptions, **_: Any) -> ImportReport:
    report = files.import_movies(path, reading, progress)
    if not reading.dry_run:
        rebuilds.finish_import(MOVIES, report, progress)
    return report


def _import_likes(
    path: Path, reading: ReadOptions, progress: Progress, given: dict[str, Any]
) -> ImportReport:
    # A form gives "" for a field that was left empty.
    said = {name: value for name, value in given.items() if value != ""}
    return files.import_likes(path, reading, progress, scales.LikesOptions.of(said))


@schedule.on_tick
def forget_erased_users() -> None:
    """Fold until no snapshot has a model that learned from somebody who was erased long ago."""
    due = (timezone.now() - ERASURE_DELAY).timestamp()
    if any(each.summary.get("erased", due) < due for each in published.newest_first(MOVIES)):
        rebuilds.request_repair(MOVIES)
