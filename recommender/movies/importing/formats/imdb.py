"""The ratings that IMDb exports. A watchlist has the same columns, and mostly no ratings."""

import math
import re
from collections.abc import Sequence

from recommender.movies.importing.formats.personal import (
    Entry,
    Export,
    Film,
    bounded_batches,
    detail,
)
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.tables.columns import Column, ReadOptions
from recsite.core.importing.tables.reading import NoHeaderError, open_table

COLUMNS = [
    Column("const", required=True),
    Column("your rating", ("you_rated",), required=True),
    Column("date", ("date_rated", "created")),
    Column("title"),
    Column("original title"),
    Column("title type"),
    Column("year"),
    Column("genres"),
    Column("url"),
]
# The type is written in the language of the account: "TV Series", "tvEpisode", "Serie TV".
NOT_A_FILM = re.compile(
    r"s[eé]rie|[eé]pis[oó]d|folge|podcast|music|musik|game|spiel|jeu|juego|gioco|jogo",
    re.IGNORECASE,
)


def read(files: Sequence[SourceFile], options: ReadOptions, report: ImportReport) -> Export | None:
    """None if this is something else."""
    if len(files) > 1:
        return None
    try:
        table = open_table(files[0], COLUMNS, options)
    except NoHeaderError:
        return None
    entries = []
    for batch in bounded_batches(table, report):
        ids = detail(batch, "const", "imdb_id")
        batch.reject(ids == "", lambda _: "The film has no IMDb id.")
        rows = batch.rows(
            batch.texts("title type"),
            batch.numbers("your rating"),
            batch.times("date"),
            batch.lines,
            detail(batch, "title"),
            detail(batch, "year"),
            detail(batch, "original title", "title"),
            ids,
            detail(batch, "genres"),
            detail(batch, "url"),
        )
        for kind, rating, time, line, title, year, *details in rows:
            if NOT_A_FILM.search(kind):
                report.skip("not a film")
            elif math.isnan(rating):
                report.skip("not rated")
            else:
                film = Film(title, year or None, *details)
                entries.append(Entry(film, rating, False, time, table.file.name, line))
    return Export("IMDb", 10, entries)
