"""A table of movies."""

from collections.abc import Iterator
from itertools import compress
from typing import Any

from recommender.movies.importing.formats import movielens
from recommender.movies.operations.details import PARSERS, join_genres, parse_imdb_id, year_in_title
from recsite.core.errors import UserError
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.tables.columns import Column, ReadOptions
from recsite.core.importing.tables.reading import NoHeaderError, Table, open_table
from recsite.core.progress import Progress

MOVIE_SPELLINGS = ("movie_id", "item_id", "film_id", "movie", "item", "film")
MOVIE = Column("movie", MOVIE_SPELLINGS, required=True)
COLUMNS = [
    Column("movie", (*MOVIE_SPELLINGS, "id"), required=True),
    Column("title", ("title", "movie_title", "name", "movie_name", "movie", "film")),
    Column("year", ("year", "release_year", "released")),
    Column("genres", ("genres", "genre")),
    Column("imdb_id", ("imdb_id", "imdb", "tconst")),
    Column("url", ("url", "link")),
    Column("image", ("image", "image_url", "poster", "poster_url")),
]
GENRE_FLAGS = [Column(genre) for genre in movielens.GENRES_100K]

Details = dict[str, Any]


def read_movies(
    file: SourceFile, options: ReadOptions, report: ImportReport, progress: Progress
) -> Iterator[tuple[str, Details]]:
    """Each movie's id, with the details that its row fills in."""
    table, ids_are_imdb = _open(file, options)
    names = [name for name in PARSERS if name in table]
    flags = [column.name for column in GENRE_FLAGS if column.name in table]
    for batch in table.batches(report, progress):
        columns = [
            # "None" and "-" are titles.
            batch.parsed(
                name,
                PARSERS[name][0],
                "",
                PARSERS[name][1],
                blanks={""} if name == "title" else None,
            )
            for name in names
        ]
        for movie, *values in batch.rows(batch.ids("movie"), *columns, *map(batch.texts, flags)):
            details = dict(zip(names, values, strict=False))
            details["year"] = details.get("year") or year_in_title(details.get("title", ""))
            if flags:
                details["genres"] = join_genres(
                    compress(flags, (flag == "1" for flag in values[len(names) :]))
                )
            if ids_are_imdb and movie.isascii() and movie.isdigit() and len(movie) <= 10:
                details["imdb_id"] = parse_imdb_id(movie)
            yield movie, {name: value for name, value in details.items() if value}


def _open(file: SourceFile, options: ReadOptions) -> tuple[Table, bool]:
    try:
        table = open_table(file, COLUMNS, options)
    except NoHeaderError:
        layouts = movielens.CATALOGUE_LAYOUTS
        if known := movielens.open_headerless(file, layouts, COLUMNS + GENRE_FLAGS, options):
            return known[0], known[1].name == "MovieTweetings"
        raise
    if len(table.places) == 1:
        raise UserError(f"{file.name} has no title column. Likes go in with import_likes.")
    return table, False
