from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser

from recommender.movies.constants import MOVIES
from recommender.movies.management import rankings
from recommender.movies.management.chosen_users import add_users, chosen_users
from recommender.movies.operations import recommendations
from recsite.core.domains import Listing
from recsite.core.progress import Progress
from recsite.core.snapshots import changes


class Command(rankings.RankingCommand):
    help = "Print each given user's front page: rows of movies, with none twice."
    takes_offset = False

    def add_arguments(self, parser: CommandParser) -> None:
        add_users(parser)
        super().add_arguments(parser)

    def run(self, progress: Progress, **options: Any) -> Listing:
        return Listing(["user", "row", "heading", *rankings.columns(options)], self._rows(options))

    def _rows(self, options: dict[str, Any]) -> Iterator[list[Any]]:
        asked, state = rankings.question(options), changes.state(MOVIES)
        for user in chosen_users(options):
            for shelf in recommendations.home(user, state, **asked):
                for row in rankings.rows(shelf.results, options, state):
                    yield [user, shelf.row, shelf.title, *row]
