"""One person's films by title, as in the format that Letterboxd imports. Other sites write it."""

from dataclasses import replace

import numpy as np

from recommender.movies.importing.formats import feedback
from recommender.movies.importing.formats.catalogue import MOVIE
from recommender.movies.importing.formats.likes import RATING_SPELLINGS
from recommender.movies.importing.formats.personal import (
    Entry,
    Export,
    Film,
    bounded_batches,
    detail,
)
from recommender.movies.operations.ratings import ScaleEvidence
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.tables.columns import USER_SPELLINGS, Column, ReadOptions, simplify
from recsite.core.importing.tables.reading import NoHeaderError, Table, open_table
from recsite.core.importing.understanding import Understanding

COLUMNS = [
    Column("title", ("title", "film_title", "movie_title")),
    Column("imdb_id", ("imdb_id", "tconst")),
    Column("year", ("year", "release_year")),
    Column("rating10"),
    Column("rating", RATING_SPELLINGS),
    Column("timestamp", ("watched_date", "date_watched", "date")),
]
LETTERBOXD_HEADERS = {"watcheddate", "letterboxduri", "tmdbid", "imdbid", "rewatch"}


def fits(file: SourceFile, options: ReadOptions) -> bool:
    """It names films and says what one person made of them, with no ids of users or movies."""
    ids = [Column("user", USER_SPELLINGS), replace(MOVIE, required=False)]
    try:
        table = open_table(file, COLUMNS + ids, replace(options, understanding=Understanding()))
    except NoHeaderError:
        return False
    read = table.places.keys()
    names_films = "imdb_id" in read or {"title", "year"} <= read
    says_more = bool(read & {"rating10", "rating"}) or "watcheddate" in _headers(table)
    return names_films and says_more and not read & {"user", "movie"}


def read(file: SourceFile, options: ReadOptions, report: ImportReport) -> Export:
    table = open_table(file, COLUMNS, options)
    if "rating10" not in table and "rating" not in table:
        feedback.ask_about_verdicts(table, ("rating",))
    entries, evidence = [], ScaleEvidence()
    for batch in bounded_batches(table, report):
        titles, ids = detail(batch, "title"), detail(batch, "imdb_id")
        batch.reject((titles == "") & (ids == ""), lambda _: "The film has no title or IMDb id.")
        ratings = batch.numbers("rating")
        if "rating10" in table:
            out_of_ten = batch.numbers("rating10")
            ratings = np.where(np.isnan(out_of_ten), 2 * ratings, out_of_ten)
        # The least rating is half a star.
        ratings[ratings == 0] = np.nan
        evidence.add(ratings)
        rows = batch.rows(
            titles, detail(batch, "year"), ids, ratings, batch.times("timestamp"), batch.lines
        )
        entries += [
            Entry(Film(title, year or None, imdb_id=imdb_id), rating, False, time, file.name, line)
            for title, year, imdb_id, rating, time, line in rows
        ]
    return Export("Letterboxd", _scale(table, evidence), entries, is_part=True)


def _scale(table: Table, evidence: ScaleEvidence) -> int | None:
    if "rating10" in table:
        return 10
    is_five_stars = LETTERBOXD_HEADERS & _headers(table) and evidence.mostly_within(5)
    return evidence.top() or (5 if is_five_stars or not evidence.count else None)


def _headers(table: Table) -> set[str]:
    return set(map(simplify, table.header.cells))
