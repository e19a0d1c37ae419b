"""A Letterboxd export: the zip, its folder, or one file from it. Films have no shared ids."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from recommender.movies.importing.formats.personal import (
    Entry,
    Export,
    Film,
    bounded_batches,
    detail,
)
from recsite.core.errors import UserError
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.tables.columns import Column, ReadOptions
from recsite.core.importing.tables.reading import NoHeaderError, Table, open_table

COLUMNS = [
    Column("url", ("letterboxd_uri",), required=True),
    Column("title", ("name",), required=True),
    Column("year"),
    Column("date"),
    Column("rating"),
    Column("rewatch"),
]
# Between them these hold every opinion. The diary and the reviews repeat older ratings.
OPINION_FILES = ("watched.csv", "ratings.csv", "films.csv")
OTHER_FILES = ("diary.csv", "reviews.csv", "watchlist.csv")
# These hold entries that were withdrawn, and lists under any name.
IGNORED_FOLDERS = {"deleted", "orphaned", "lists"}
HEARTS_NAME = re.compile(r"^films\b|like")


def read(files: Sequence[SourceFile], options: ReadOptions, report: ImportReport) -> Export | None:
    """None if this is something else."""
    tables = list(_tables(files, options))
    if len(files) > 1:
        tables = [table for table in tables if table.file.name.lower() in OPINION_FILES] or tables
    if not tables:
        return None
    entries = [entry for table in tables for entry in _entries(table, report)]
    return Export("Letterboxd", 5, _tell_namesakes_apart(entries), is_part=len(tables) == 1)


def _tables(files: Sequence[SourceFile], options: ReadOptions) -> Iterator[Table]:
    for file in files:
        is_known = file.name.lower() in OPINION_FILES + OTHER_FILES
        if len(files) == 1 or (is_known and not IGNORED_FOLDERS & set(file.path.parts)):
            try:
                table = open_table(file, COLUMNS, options)
            except NoHeaderError:
                continue
            if "letterboxd" in table.heading("url").lower():
                yield table


def _entries(table: Table, report: ImportReport) -> Iterator[Entry]:
    file = table.file
    # Three files have the same columns, so only a name says what a row means.
    name = file.name.lower() if "rating" not in table else "watched"
    is_watchlist, are_hearts = "watchlist" in name, bool(HEARTS_NAME.search(name))
    if is_watchlist + are_hearts + ("watched" in name) != 1:
        raise UserError(
            f"{file.name} could be Letterboxd's watched.csv, watchlist.csv or likes/films.csv,"
            " which mean different things. Give it its own name back, or import the whole zip."
        )
    for batch in bounded_batches(table, report):
        titles = detail(batch, "title")
        batch.reject(titles == "", lambda _: "The film has no name.")
        columns = detail(batch, "year"), detail(batch, "url"), batch.numbers("rating")
        for title, year, url, rating, time, line in batch.rows(
            titles, *columns, batch.times("date"), batch.lines
        ):
            if is_watchlist:
                report.skip("on the watchlist")
                continue
            # In the diary and the reviews, the address is the entry's and not the film's.
            film = Film(title, year or None, url="" if "rewatch" in table else url)
            yield Entry(film, rating, are_hearts, time, file.name, line)


def _tell_namesakes_apart(entries: list[Entry]) -> list[Entry]:
    urls = defaultdict(set)
    for film, *_ in entries:
        if film.url:
            urls[film.title, film.year].add(film.url)
    return [
        entry._replace(film=film._replace(namesake=film.url.rstrip("/").rpartition("/")[2]))
        if len(urls[(film := entry.film).title, film.year]) > 1
        else entry
        for entry in entries
    ]
