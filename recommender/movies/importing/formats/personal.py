"""One person's export from a film site, in the form that every such format ends in."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from recommender.movies import limits
from recommender.movies.operations.details import PARSERS
from recsite.core.errors import TooLargeError
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.tables.batches import Batch
from recsite.core.importing.tables.reading import Table


class Film(NamedTuple):
    """What an export says about a film."""

    title: str
    year: int | None
    original_title: str = ""
    imdb_id: str = ""
    genres: str = ""
    url: str = ""
    # Set where the export has two films of one title and year, to tell them apart.
    namesake: str = ""


class Entry(NamedTuple):
    """A film that was watched, and perhaps rated (else NaN) or given a heart."""

    film: Film
    rating: float
    heart: bool
    time: int  # microseconds, or NO_TIME
    file: str
    line: int


class Export(NamedTuple):
    format: str
    scale: int | None  # None where the file leaves it in doubt
    entries: list[Entry]
    # One file of several, whose others may say more about the same films.
    is_part: bool = False


def bounded_batches(table: Table, report: ImportReport) -> Iterator[Batch]:
    rows = 0
    for batch in table.batches(report):
        if (rows := rows + len(batch)) > limits.FILMS_PER_EXPORT:
            raise TooLargeError(
                f"{table.file.name} has over {limits.FILMS_PER_EXPORT:,} rows, which is too many"
                " for one person's export."
            )
        yield batch
    # An export's columns are not its owner's choice.
    report.facts.pop("columns ignored", None)


def detail(batch: Batch, column: str, name: str | None = None) -> Any:
    """A column that holds one of a movie's details."""
    parse, meaning = PARSERS[name or column]
    is_title = (name or column) == "title"
    return batch.parsed(column, parse, "", meaning, blanks={""} if is_title else None)
