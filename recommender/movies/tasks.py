from pathlib import Path

from django.utils import timezone

from recommender.movies.constants import MOVIES
from recommender.movies.limits import ERASURE_DELAY
from recommender.movies.operations import (
    merges,  # noqa: F401
)
from recsite.core import jobs
from recsite.core.importing.tables.columns import read_options
from recsite.core.jobs import schedule
from recsite.core.progress import Progress
from recsite.core.snapshots import published, rebuilds


@jobs.job("movies.import_likes", "Import likes from {file}", queue=jobs.LONG, domain=MOVIES)
def import_likes(
    progress: Progress,
    path: Path,
    user: str = "",
    scale: float | None = None,
    min_rating: float | None = None,
    **reading: str,
) -> jobs.Report:
    from recommender.movies.importing import files

    report = files.import_likes(
        path, read_options(reading), progress, user or None, scale, min_rating
    )
    return rebuilds.finish_import(MOVIES, report, progress)


@jobs.job("movies.import_export", "Import a personal export", domain=MOVIES)
def import_export(progress: Progress, path: Path, user: str, **reading: str) -> jobs.Report:
    """One person's likes are overlaid at once, so this seldom waits for a build."""
    from recommender.movies.importing import files

    report = files.import_likes(path, read_options(reading), progress, user)
    rebuilds.rebuild_if_asked(MOVIES, progress)
    return report.as_json()


@jobs.job("movies.import_movies", "Import movies from {file}", queue=jobs.LONG, domain=MOVIES)
def import_movies(progress: Progress, path: Path, **reading: str) -> jobs.Report:
    from recommender.movies.importing import files

    return rebuilds.finish_import(
        MOVIES, files.import_movies(path, read_options(reading), progress), progress
    )


@schedule.on_tick
def forget_erased_users() -> None:
    """Fold until no snapshot has a model that learned from somebody who was erased long ago."""
    due = (timezone.now() - ERASURE_DELAY).timestamp()
    if any(each.summary.get("erased", due) < due for each in published.newest_first(MOVIES)):
        rebuilds.request_repair(MOVIES)
