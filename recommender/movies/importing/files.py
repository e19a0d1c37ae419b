"""Importing files of movies and of likes."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from recommender.movies.constants import ID_SEPARATOR
from recommender.movies.importing import loader, personal
from recommender.movies.importing.formats import movielens
from recommender.movies.importing.formats.catalogue import Details, read_movies
from recommender.movies.importing.formats.likes import LikesFile, open_likes
from recommender.movies.importing.spool import Spool
from recommender.movies.operations import catalogue, merges
from recommender.movies.operations.ratings import Scale, ScaleEvidence
from recsite.core.errors import UserError
from recsite.core.ids import check_id
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import SourceFile, open_source
from recsite.core.importing.tables.columns import ReadOptions
from recsite.core.progress import Progress

TABLE_SUFFIXES = (".csv", ".tsv", ".dat", ".xlsx", ".xls", ".ods")


def import_movies(path: Path, options: ReadOptions, progress: Progress) -> ImportReport:
    report = ImportReport()
    with open_source(path) as files:
        _import_catalogue(
            _choose(files, movielens.CATALOGUE_FILES, path), options, report, progress
        )
    report.require_understood(path.name)
    return report


def import_likes(
    path: Path,
    options: ReadOptions,
    progress: Progress,
    user: str | None = None,
    scale: float | None = None,
    min_rating: float | None = None,
) -> ImportReport:
    """Nothing is stored until the whole file has been read. A data set's movies come with it."""
    _check_options(user, scale, min_rating)
    report = ImportReport()
    with open_source(path) as files, Spool() as spool:
        if export := personal.read(files, options, report):
            if user is None:
                raise UserError(
                    f"{path.name} is one person's {export.format} export. Say whose with --user."
                )
            source = "as given" if scale else "from the format"
            report.facts["format"] = export.format
            report.facts["scale"] = f"up to {scale or export.scale:g}, {source}"
            rating_scale = Scale(scale or export.scale, min_rating)
            personal.store(export, files, user, rating_scale, report)
            report.require_understood(path.name)
            return report
        [file] = _choose(files, movielens.RATINGS_FILES, path)
        likes = open_likes(file, user, options)
        report.facts["format"] = likes.format
        evidence = ScaleEvidence()
        for batch in likes.batches(report, progress):
            spool.add(batch)
            evidence.add(batch.columns.get("ratings", np.zeros(0)))
        report.require_understood(file.name, spool.count)
        rating_scale = _settle_scale(likes, evidence, scale, min_rating, report)

        if beside := movielens.files_named(movielens.CATALOGUE_FILES, files):
            _import_catalogue_beside(beside, options, report, progress)
        loader.load(spool, file, rating_scale, report, progress)
    report.require_understood(file.name)
    return report


def _check_options(user: str | None, scale: float | None, min_rating: float | None) -> None:
    if user is not None:
        check_id("user", user)
    if scale is not None and not 0 < scale < math.inf:
        raise UserError("The scale is the highest possible rating, and must be above 0.")
    if min_rating is not None and not math.isfinite(min_rating):
        raise UserError("The least rating of a like must be a number.")


def _choose(files: list[SourceFile], names: Sequence[str], path: Path) -> list[SourceFile]:
    """A data set's files by their published names, or else the one table that there is."""
    if len(files) == 1:
        return files
    named = movielens.files_named(names, files)
    chosen = named or [file for file in files if file.name.lower().endswith(TABLE_SUFFIXES)]
    is_one_catalogue = (
        names == movielens.CATALOGUE_FILES and len({file.path.parent for file in named}) == 1
    )
    if len(chosen) == 1 or is_one_catalogue:
        return chosen
    listed = ", ".join(str(file.path) for file in (chosen or files)[:6])
    raise UserError(f"It is not clear which file of {path.name} to import: {listed}. Name one.")


def _import_catalogue(
    files: Sequence[SourceFile], options: ReadOptions, report: ImportReport, progress: Progress
) -> None:
    movies: dict[str, Details] = {}
    for file in files:
        for movie, details in read_movies(file, options, report, progress):
            movies.setdefault(movie, {}).update(details)
    progress.step("Storing movies")
    merged = {movie: ids for movie in movies if (ids := movies[movie].pop("merged_ids", ""))}
    report.stored = catalogue.describe(movies)
    for movie, ids in merged.items():
        merges.adopt(movie, ids.split(ID_SEPARATOR))
    report.unchanged = len(movies) - report.stored


def _import_catalogue_beside(
    files: Sequence[SourceFile], options: ReadOptions, report: ImportReport, progress: Progress
) -> None:
    movies = ImportReport(rejections=report.rejections)
    _import_catalogue(files, options, movies, progress)
    report.rejected += movies.rejected
    report.facts["movies"] = {"stored": movies.stored, "unchanged": movies.unchanged}


def _settle_scale(
    likes: LikesFile,
    evidence: ScaleEvidence,
    top: float | None,
    min_rating: float | None,
    report: ImportReport,
) -> Scale:
    name = likes.table.file.name
    if not evidence.count:
        if min_rating is not None:
            raise UserError(f"{name} has no ratings, so it does not take --min-rating.")
        report.facts["scale"] = "none, as there are no ratings"
        return Scale(None)
    source = "as given"
    if top is None and not likes.scale_is_hint:
        top, source = likes.scale, "from the format"
    if top is None:
        top, source = evidence.top(), "from the ratings"
    if top is None and likes.scale and evidence.mostly_within(likes.scale):
        top, source = likes.scale, "from the format"
    if top is None and min_rating is None:
        raise UserError(
            f"The ratings in {name} run from {evidence.lowest:g} to {evidence.highest:g}, which"
            " leaves their scale in doubt. Give the highest possible rating with --scale."
        )
    report.facts["scale"] = "unknown" if top is None else f"up to {top:g}, {source}"
    return Scale(top, min_rating)
