"""The options and columns that the commands which rank movies share."""

from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser

from recommender.movies import limits
from recommender.movies.constants import MOVIES
from recommender.movies.operations import reasons
from recsite.core.errors import UserError
from recsite.core.ids import check_id
from recsite.core.management.base import SiteCommand, add_format, add_limit, whole_number
from recsite.core.snapshots.changes import LogState
lazy from recommender.movies.serving.results import Recommendation

LISTS = {
    "genres": ("--genre", "GENRE", "only movies with any such genre"),
    "exclude_genres": ("--exclude-genre", "GENRE", "no movie with this genre"),
    "tags": ("--tag", "TAG", "only movies with every such tag"),
    "exclude_tags": ("--exclude-tag", "TAG", "no movie with this tag"),
    "exclude": ("--exclude", "MOVIE", "not this movie"),
}
QUESTION_OPTIONS = (*LISTS, "limit", "offset", "year_from", "year_to", "user")
# By the option that adds them.
MORE_COLUMNS = {
    "reasons": ["because", "basis"],
    "details": ["year", "genres", "url", "image", "reason"],
}


class RankingCommand(SiteCommand):
    asks = MOVIES
    takes_offset = True

    def add_arguments(self, parser: CommandParser) -> None:
        add_limit(parser, default=10)
        if self.takes_offset:
            depth = whole_number(0, limits.RANKED_DEPTH)
            parser.add_argument("--offset", type=depth, help="how many results to skip")
        for name, (flag, noun, meaning) in LISTS.items():
            parser.add_argument(
                flag, action="append", dest=name, metavar=noun, help=f"{meaning}; may be repeated"
            )
        parser.add_argument("--year-from", type=whole_number(0, limits.YEAR), metavar="YEAR")
        parser.add_argument("--year-to", type=whole_number(0, limits.YEAR), metavar="YEAR")
        for name, columns in MORE_COLUMNS.items():
            meaning = f"add the columns {', '.join(columns)}"
            parser.add_argument(f"--{name}", action="store_true", help=meaning)
        add_format(parser)


def add_viewer(parser: CommandParser) -> None:
    parser.add_argument("--user", help="leave out what this user has liked, disliked or seen")


def question(options: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, as the operations take them."""
    asked = {name: options[name] for name in QUESTION_OPTIONS if options.get(name) is not None}
    for movie in asked.get("exclude", ()):
        check_id("movie", movie)
    if "user" in asked:
        check_id("user", asked["user"])
    if asked.get("year_from", 0) > asked.get("year_to", limits.YEAR):
        raise UserError("--year-from is after --year-to.")
    return asked


def columns(options: dict[str, Any]) -> list[str]:
    more = [column for name, some in MORE_COLUMNS.items() if options[name] for column in some]
    return ["rank", "movie", "score", "title", *more]


def rows(
    found: list[Recommendation], options: dict[str, Any], state: LogState | None = None
) -> Iterator[list[Any]]:
    names, first = columns(options), (options.get("offset") or 0) + 1
    worded = reasons.in_words(found, state) if options["details"] else [""] * len(found)
    for rank, (each, reason) in enumerate(zip(found, worded, strict=True), start=first):
        cells = each._asdict() | {"rank": rank, "reason": reason}
        yield [cells[name] for name in names]
