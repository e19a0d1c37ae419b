"""Importing files of movies and of likes."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from recommender.movies.constants import ID_SEPARATOR, Kind
from recommender.movies.importing import loader, personal, scales
from recommender.movies.importing.formats import feedback, movielens, title_lists
from recommender.movies.importing.formats.catalogue import Details, read_movies
from recommender.movies.importing.formats.likes import LikesFile, open_likes
from recommender.movies.importing.formats.personal import Entry, Export
from recommender.movies.importing.scales import LikesOptions
from recommender.movies.importing.spool import Spool
from recommender.movies.operations import catalogue, merges
from recommender.movies.operations.ratings import Scale, ScaleEvidence
from recsite.core.errors import UserError
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import SourceFile, open_source
from recsite.core.importing.storing import rehearsal, store_records
from recsite.core.importing.tables.columns import ReadOptions
from recsite.core.importing.tables.dates import in_plain_utc
from recsite.core.importing.tables.reading import NoHeaderError
from recsite.core.progress import Progress

TABLE_SUFFIXES = (".csv", ".tsv", ".dat", ".xlsx", ".xls", ".ods", ".inter")
NOTHING_SAID = LikesOptions()


def import_movies(path: Path, options: ReadOptions, progress: Progress) -> ImportReport:
    report = ImportReport()
    with open_source(path) as files:
        chosen = _choose(files, movielens.CATALOGUE_FILES, path)
        movies = _read_catalogue(chosen, options, report, progress)
    options.require_applied()
    options.understanding.add_rows({"movie": key} | given for key, given in movies.items())
    report.stored, report.unchanged = _store_catalogue(movies, options, progress)
    report.require_understood(path.name, len(movies))
    return report


def import_likes(
    path: Path, options: ReadOptions, progress: Progress, given: LikesOptions = NOTHING_SAID
) -> ImportReport:
    """Nothing is stored until the whole file has been read. A data set's movies come with it."""
    report = ImportReport()
    with open_source(path) as files:
        if not (export := personal.read(files, options, report)):
            [file] = _choose(files, movielens.RATINGS_FILES, path)
            try:
                likes = open_likes(file, given.user, options, given.feedback)
            except NoHeaderError:
                if not title_lists.fits(file, options):
                    raise
                export = title_lists.read(file, options, report)
        if export:
            _import_export(export, files, path.name, options, given, report)
        else:
            beside = movielens.files_named(movielens.CATALOGUE_FILES, files) if files[1:] else []
            _import_table(likes, beside, given, report, progress)
    report.require_understood(path.name)
    return report


def _import_table(
    likes: LikesFile,
    catalogue_files: Sequence[SourceFile],
    given: LikesOptions,
    report: ImportReport,
    progress: Progress,
) -> None:
    file, options = likes.table.file, likes.table.options
    about_movies = ImportReport()
    movies = _read_catalogue(catalogue_files, options, about_movies, progress)
    options.require_applied()
    feedback.settle(likes.table, likes.vocabulary)
    report.facts["format"] = likes.format
    with Spool() as spool:
        evidence, unrated = ScaleEvidence(), 0
        for batch in likes.batches(report, progress):
            spool.add(batch)
            evidence.add(batch.columns.get("ratings", np.zeros(0)))
            unrated += batch.unrated()
        if unrated:
            report.note(f"Rows with no rating are taken as likes, and {file.name} has {unrated:,}.")
        report.require_understood(file.name, spool.count)
        reading = loader.Reading(
            options,
            scales.settle_scale(likes, evidence, given, report),
            bool(evidence.zeros) and scales.zero_is_unrated(likes, evidence, given, report),
        )
        if catalogue_files:
            stored, unchanged = _store_catalogue(movies, options, progress)
            about_movies.facts = {"movies": {"stored": stored, "unchanged": unchanged}}
            report.take_remarks(about_movies)
        loader.load(spool, file, reading, report, progress)


def _import_export(
    export: Export,
    files: Sequence[SourceFile],
    name: str,
    options: ReadOptions,
    given: LikesOptions,
    report: ImportReport,
) -> None:
    used = {entry.file for entry in export.entries}
    tables = options.understanding.tables
    for path in [path for path, table in tables.items() if used and table.file not in used]:
        del tables[path]
    options.require_applied()
    if given.user is None:
        raise UserError(f"{name} is one person's {export.format} export. Say whose with `--user`.")
    ratings = np.array([entry.rating for entry in export.entries], float)
    if (top := given.scale or export.scale) is None:
        raise scales.scale_in_doubt(name, np.nanmin(ratings), np.nanmax(ratings))
    report.facts["format"] = export.format
    report.facts["scale"] = f"up to {top:g}, {'as given' if given.scale else 'from the format'}"
    scale = Scale(top, given.min_rating)
    options.understanding.add_rows(
        map(_as_understood, export.entries, scale.kinds(ratings), strict=True)
    )
    with rehearsal() if options.dry_run else nullcontext():
        personal.store(export, files, given.user, scale, report)


def _as_understood(entry: Entry, kind: int) -> dict[str, object]:
    is_rated = not math.isnan(entry.rating)
    return {
        "film": entry.film.title or entry.film.imdb_id,
        "year": entry.film.year,
        "rating": f"{entry.rating:g}" if is_rated else "",
        "opinion": "like" if entry.heart else Kind(kind).word if is_rated else "viewing",
        "time": in_plain_utc(entry.time),
    }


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


def _read_catalogue(
    files: Sequence[SourceFile], options: ReadOptions, report: ImportReport, progress: Progress
) -> dict[str, Details]:
    movies: dict[str, Details] = {}
    for file in files:
        for movie, details in read_movies(file, options, report, progress):
            movies.setdefault(movie, {}).update(details)
    return movies


def _store_catalogue(
    movies: dict[str, Details], options: ReadOptions, progress: Progress
) -> tuple[int, int]:
    """How many were stored, and how many unchanged."""
    progress.step("Comparing movies" if options.dry_run else "Storing movies")
    merged = {movie: ids for movie in movies if (ids := movies[movie].pop("merged_ids", ""))}
    stored = store_records(catalogue.describe, movies, options.dry_run)
    for movie, ids in () if options.dry_run else merged.items():
        merges.adopt(movie, ids.split(ID_SEPARATOR))
    return stored, len(movies) - stored
