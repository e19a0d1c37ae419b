from pathlib import Path

from recommender.movies import catalogue  # noqa: F401
from recommender.movies.domain import MOVIES
from recsite.core import jobs, rebuilds
from recsite.core.tables.columns import read_options
from recsite.core.work import Work


@jobs.job("Import likes from {file}", queue=jobs.LONG, domain=MOVIES.name)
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


@jobs.job("Import movies from {file}", queue=jobs.LONG, domain=MOVIES.name)
def import_movies(work: Work, path: Path, **reading: str) -> jobs.Report:
    from recommender.movies import imports

    return rebuilds.finish_import(
        MOVIES, imports.import_movies(path, read_options(reading), work), work
    )
