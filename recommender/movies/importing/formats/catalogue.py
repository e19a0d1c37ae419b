"""A table of movies."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from django.utils import timezone

from recommender.movies.constants import ID_SEPARATOR
from recommender.movies.importing.formats import movielens
from recommender.movies.operations.details import (
    PARSERS,
    join_genres,
    parse_imdb_id,
    parse_released,
    parse_year,
    year_in_title,
)
from recsite.core.errors import UserError
from recsite.core.ids import id_fault
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.tables import dates
from recsite.core.importing.tables.batches import NO_VALUE, Batch
from recsite.core.importing.tables.columns import Column, ReadOptions
from recsite.core.importing.tables.reading import NoHeaderError, Table, open_table
from recsite.core.progress import Progress

MOVIE_SPELLINGS = ("movie_id", "item_id", "film_id", "movie", "item", "film")
MOVIE = Column("movie", MOVIE_SPELLINGS, required=True)
COLUMNS = [
    Column("movie", (*MOVIE_SPELLINGS, "id"), required=True),
    Column("title", ("title", "movie_title", "name", "movie_name", "movie", "film")),
    Column("year", ("year", "release_year")),
    Column("released", ("released", "release_date", "date_released", "premiere")),
    Column("available", ("available", "is_available")),
    Column("tags", ("tags", "keywords")),
    Column("merged_ids"),
    Column("genres", ("genres", "genre")),
    Column("imdb_id", ("imdb_id", "imdb", "tconst")),
    Column("url", ("url", "link")),
    Column("image", ("image", "image_url", "poster", "poster_url")),
]
GENRE_FLAGS = [Column(genre) for genre in movielens.GENRES_100K]
NO_DATE = NO_VALUE | {"tba", "tbd", "unknown", "0000-00-00"}
# A film dated further ahead by a year of two digits is from the century before.
YEARS_AHEAD = 5

Details = dict[str, Any]


def read_movies(
    file: SourceFile, options: ReadOptions, report: ImportReport, progress: Progress
) -> Iterator[tuple[str, Details]]:
    """Each movie's id, with the details that its row fills in, and any `merged_ids`."""
    table, ids_are_imdb = _open(file, options)
    names = [name for name in (*PARSERS, "merged_ids") if name in table]
    flags = [column.name for column in GENRE_FLAGS if column.name in table]
    for batch in table.batches(report, progress):
        columns = [_read_column(batch, name) for name in names]
        for movie, *values in batch.rows(batch.ids("movie"), *columns, *map(batch.texts, flags)):
            details = dict(zip(names, values, strict=False))
            details["year"] = details.get("year") or year_in_title(details.get("title", ""))
            if isinstance(details.get("released"), int):
                year = details.pop("released")
                details["year"] = details["year"] or year
            if flags:
                details["genres"] = join_genres(
                    compress(flags, (flag == "1" for flag in values[len(names) :]))
                )
            if ids_are_imdb and movie.isascii() and movie.isdigit() and len(movie) <= 10:
                details["imdb_id"] = parse_imdb_id(movie)
            yield movie, {name: value for name, value in details.items() if value not in ("", None)}


def _read_column(batch: Batch, name: str) -> np.ndarray:
    """An empty cell gives an empty string."""
    if name == "merged_ids":
        return batch.parsed(name, _checked_ids, "", "a list of ids with / between them", {""})
    if name == "released":
        return batch.parsed(name, partial(_date_or_year, batch), "", "a date", NO_DATE)
    parse, meaning = PARSERS[name]
    # "None" and "-" are titles.
    return batch.parsed(name, parse, "", meaning, {""} if name == "title" else None)


def _checked_ids(text: str) -> str:
    if any(map(id_fault, text.split(ID_SEPARATOR))):
        raise ValueError(text)
    return text


def _date_or_year(batch: Batch, text: str) -> date | int:
    """A year alone, or with only a month, is no date."""
    with suppress(ValueError):
        return parse_released(text)
    if re.fullmatch(r"[12]\W?\d{3}([.,]0+|-\d\d)?", text):
        return parse_year(text.partition("-")[0])
    if re.fullmatch(r"\d{5}", text):
        return dates.from_spreadsheet_day(text).date()
    if re.fullmatch(r"\d{1,7}", text):
        raise ValueError(text)
    day = dates.from_microseconds(batch.time_in("released", text)).date()
    if day.year > timezone.now().year + YEARS_AHEAD and str(day.year) not in text:
        return day.replace(year=day.year - 100)
    return day


def _open(file: SourceFile, options: ReadOptions) -> tuple[Table, bool]:
    try:
        table = open_table(file, COLUMNS, options)
    except NoHeaderError:
        layouts = movielens.CATALOGUE_LAYOUTS
        if known := movielens.open_headerless(file, layouts, COLUMNS + GENRE_FLAGS, options):
            return known[0], known[1].name == "MovieTweetings"
        raise
    if len(table.places) == 1:
        raise UserError(f"{table.lacking(['title'])} A table of likes has an import of its own.")
    return table, False
