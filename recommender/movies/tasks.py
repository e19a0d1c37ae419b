from pathlib import Path

from django.utils import timezone

from recommender.movies import catalogue, merging  # noqa: F401
from recommender.movies.domain import ERASURE_DELAY, MOVIES
from recsite.core import jobs, rebuilds, schedule, snapshots
from recsite.core.tables.columns import read_options
from recsite.core.work import Work


@jobs.job("movies.import_likes", "Import likes from {file}", queue=jobs.LONG, domain=MOVIES.name)
def import_likes(
    work: Work,
    path: Path,
    user: str = "",
    scale: float | None = None,
    min_rating: float | None = None,
    **reading: str,
) -> jobs.Report:
    from recommender.movies import imports

    report = imports.import_likes(
        path, read_options(reading), work, user or None, scale, min_rating
    )
    return rebuilds.finish_import(MOVIES, report, work)


@jobs.job("movies.import_export", "Import a personal export", domain=MOVIES.name)
def import_export(work: Work, path: Path, user: str, **reading: str) -> jobs.Report:
    """One person's likes are overlaid at once, so this seldom waits for a build."""
    from recommender.movies import imports

    report = imports.import_likes(path, read_options(reading), work, user)
    rebuilds.rebuild_if_asked(MOVIES, work)
    return report.as_json()


@jobs.job("movies.import_movies", "Import movies from {file}", queue=jobs.LONG, domain=MOVIES.name)
def import_movies(work: Work, path: Path, **reading: str) -> jobs.Report:
    from recommender.movies import imports

    return rebuilds.finish_import(
        MOVIES, imports.import_movies(path, read_options(reading), work), work
    )


@schedule.on_tick
def forget_erased_users() -> None:
    """Fold until no snapshot has a model that learned from somebody who was erased long ago."""
    due = (timezone.now() - ERASURE_DELAY).timestamp()
    if any(each.summary.get("erased", due) < due for each in snapshots.newest_first(MOVIES.name)):
        rebuilds.request_repair(MOVIES)
