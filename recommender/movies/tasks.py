from pathlib import Path
from typing import Any

from django.utils import timezone

from recommender.movies.constants import MOVIES
from recommender.movies.limits import ERASURE_DELAY
from recommender.movies.operations import (
    merges,  # noqa: F401
)
from recsite.core import jobs
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.storing import IF_CANCELLED, dry_run_report
from recsite.core.importing.tables.columns import ReadOptions, read_options
from recsite.core.jobs import schedule
from recsite.core.progress import Progress
from recsite.core.snapshots import published, rebuilds


@jobs.job(
    "movies.import_likes",
    "Import likes from {file}",
    queue=jobs.LONG,
    domain=MOVIES,
    if_cancelled=IF_CANCELLED,
)
def import_likes(progress: Progress, path: Path, **given: Any) -> jobs.Report:
    reading = read_options(given)
    report = _import_likes(path, reading, progress, given)
    if reading.dry_run:
        return dry_run_report(report, reading.understanding)
    return rebuilds.finish_import(MOVIES, report, progress)


@jobs.job("movies.import_export", "Import a personal export", domain=MOVIES)
def import_export(progress: Progress, path: Path, **given: Any) -> jobs.Report:
    """One person's likes are overlaid at once, so this seldom waits for a build."""
    reading = read_options(given)
    report = _import_likes(path, reading, progress, given)
    if reading.dry_run:
        return dry_run_report(report, reading.understanding)
    rebuilds.rebuild_if_asked(MOVIES, progress)
    return report.as_json()


@jobs.job(
    "movies.import_movies",
    "Import movies from {file}",
    queue=jobs.LONG,
    domain=MOVIES,
    if_cancelled=IF_CANCELLED,
)
def import_movies(progress: Progress, path: Path, **given: Any) -> jobs.Report:
    from recommender.movies.importing import files

    reading = read_options(given)
    report = files.import_movies(path, reading, progress)
    if reading.dry_run:
        return dry_run_report(report, reading.understanding)
    return rebuilds.finish_import(MOVIES, report, progress)


def _import_likes(
    path: Path, reading: ReadOptions, progress: Progress, given: dict[str, Any]
) -> ImportReport:
    from recommender.movies.importing import files, scales

    # A form gives "" for a field that was left empty.
    said = {name: value for name, value in given.items() if value != ""}
    return files.import_likes(path, reading, progress, scales.LikesOptions.of(said))


@schedule.on_tick
def forget_erased_users() -> None:
    """Fold until no snapshot has a model that learned from somebody who was erased long ago."""
    due = (timezone.now() - ERASURE_DELAY).timestamp()
    if any(each.summary.get("erased", due) < due for each in published.newest_first(MOVIES)):
        rebuilds.request_repair(MOVIES)
