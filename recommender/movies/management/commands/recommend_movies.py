from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser

from recommender.movies.constants import CHARTS, MOVIES
from recommender.movies.management import rankings
from recommender.movies.management.chosen_users import add_users, chosen_users
from recommender.movies.operations import recommendations
from recsite.core.domains import Listing
from recsite.core.progress import Progress
from recsite.core.snapshots import changes


class Command(rankings.RankingCommand):
    help = "Print the movies that each given user is most likely to enjoy."

    def add_arguments(self, parser: CommandParser) -> None:
        add_users(parser)
        super().add_arguments(parser)

    def run(self, progress: Progress, **options: Any) -> Listing:
        return Listing(["user", *rankings.columns(options)], self._rows(options))

    def _rows(self, options: dict[str, Any]) -> Iterator[list[Any]]:
        asked, state, impersonal = rankings.question(options), changes.state(MOVIES), 0
        for user in chosen_users(options):
            found = recommendations.for_user(user, state, **asked)
            impersonal += bool(found) and all(each.basis in CHARTS for each in found)
            for row in rankings.rows(found, options, state):
                yield [user, *row]
        if impersonal:
            self.say(f"Users shown popular movies, for want of likes to go by: {impersonal:,}")
