from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser

from recommender.movies import limits
from recommender.movies.constants import MOVIES
from recommender.movies.management.chosen_users import add_users, chosen_users
from recommender.movies.operations import recommendations
from recsite.core.domains import Listing
from recsite.core.ids import check_id
from recsite.core.management.base import SiteCommand, add_format, add_limit, whole_number
from recsite.core.progress import Progress
from recsite.core.snapshots import changes

COLUMNS = ["user", "rank", "movie", "score", "title"]


class Command(SiteCommand):
    help = "Print the movies that each given user is most likely to enjoy."
    asks = MOVIES

    def add_arguments(self, parser: CommandParser) -> None:
        add_users(parser)
        add_limit(parser, default=10)
        parser.add_argument(
            "--genre", action="append", dest="genres", help="only this genre; may be repeated"
        )
        parser.add_argument("--year-from", type=whole_number(0, limits.YEAR), metavar="YEAR")
        parser.add_argument("--year-to", type=whole_number(0, limits.YEAR), metavar="YEAR")
        parser.add_argument("--exclude", action="append", metavar="MOVIE", help="may be repeated")
        parser.add_argument(
            "--reasons", action="store_true", help="add the columns because and basis"
        )
        add_format(parser)

    def run(self, progress: Progress, **options: Any) -> Listing:
        for movie in options["exclude"] or ():
            check_id("movie", movie)
        columns = COLUMNS + (["because", "basis"] if options["reasons"] else [])
        return Listing(columns, (row[: len(columns)] for row in self._rows(options)))

    def _rows(self, options: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
        asked = {
            name: options[name] for name in ("limit", "genres", "year_from", "year_to", "exclude")
        }
        state, popular = changes.state(MOVIES), 0
        for user in chosen_users(options):
            found = recommendations.for_user(user, state, **asked)
            popular += bool(found) and found[0].basis == "popular"
            for rank, (movie, title, score, because, basis) in enumerate(found, start=1):
                yield user, rank, movie, score, title, because, basis
        if popular:
            self.say(f"Users shown popular movies, for want of likes to go by: {popular:,}")
