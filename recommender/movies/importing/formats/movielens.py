"""MovieLens as GroupLens publishes it, and MovieTweetings, which copies the 1M layout."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from recsite.core.importing.sources import SourceFile
from recsite.core.importing.tables.blocks import Line
from recsite.core.importing.tables.columns import Column, ReadOptions, simplify
from recsite.core.importing.tables.grids import open_grids
from recsite.core.importing.tables.reading import Table

RATINGS_FILES = ("ratings.csv", "ratings.dat", "u.data")
CATALOGUE_FILES = ("movies.csv", "movies.dat", "u.item", "links.csv")
GENRES_100K = [
    "unknown",
    "Action",
    "Adventure",
    "Animation",
    "Children's",
    "Comedy",
    "Crime",
    "Documentary",
    "Drama",
    "Fantasy",
    "Film-Noir",
    "Horror",
    "Musical",
    "Mystery",
    "Romance",
    "Sci-Fi",
    "Thriller",
    "War",
    "Western",
]
RATINGS_HEADER = ("user", "movie", "rating", "timestamp")


class Layout(NamedTuple):
    """A file with no header, known by the look of its lines."""

    name: str
    separator: str
    line: str
    header: Sequence[str]
    scale: int | None = None


# MovieTweetings' movie ids are IMDb's, of seven digits or more. MovieLens's have six at most.
RATINGS_LAYOUTS = [
    Layout("MovieTweetings", "::", r"\d+ \d{7,} \d+ \d+", RATINGS_HEADER, scale=10),
    Layout("MovieLens", "::", r"\d+ \d{1,6} [0-5](\.\d)? \d+", RATINGS_HEADER, scale=5),
    Layout("MovieLens", "\t", r"\d+ \d{1,6} [1-5] \d{9,10}", RATINGS_HEADER, scale=5),
]
CATALOGUE_LAYOUTS = [
    Layout("MovieTweetings", "::", r"\d{7,} .+", ("movie", "title", "genres")),
    Layout("MovieLens", "::", r"\d+ .+", ("movie", "title", "genres")),
    Layout(
        "MovieLens",
        "|",
        r"\d+ .+( [01]){19}",
        ("movie", "title", "released", "", "url", *GENRES_100K),
    ),
]


def open_headerless(
    file: SourceFile, layouts: Sequence[Layout], columns: Sequence[Column], options: ReadOptions
) -> tuple[Table, Layout] | None:
    grid = open_grids(file, options.encoding)[0]
    for layout in layouts:
        lines = grid.head(layout.separator)
        fitting = sum(
            len(cells) == len(layout.header)
            and bool(re.fullmatch(layout.line, " ".join(cells).strip()))
            for _, cells in lines
        )
        if fitting and fitting >= len(lines) / 2:
            header = Line(0, list(layout.header))
            return Table(file, grid, layout.separator, header, columns, options), layout
    return None


def has_ratings_header(table: Table) -> bool:
    return [simplify(cell) for cell in table.header.cells if cell] == [
        "userid",
        "movieid",
        "rating",
        "timestamp",
    ]


def files_named(names: Sequence[str], files: Sequence[SourceFile]) -> list[SourceFile]:
    return [file for name in names for file in files if file.name.lower() == name]
