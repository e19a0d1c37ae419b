from typing import Any

from django.core.management.base import CommandParser

from recommender.movies.constants import METRICS, MOVIES
from recommender.movies.management.chosen_users import add_users, chosen_users
from recommender.movies.operations import users
from recsite.core.domains import Listing
from recsite.core.management.base import SiteCommand, add_format, add_limit
from recsite.core.progress import Progress
from recsite.core.snapshots import changes


class Command(SiteCommand):
    help = "Print the users whose likes are most like each given user's."
    asks = MOVIES

    def add_arguments(self, parser: CommandParser) -> None:
        add_users(parser)
        add_limit(parser, default=1)
        parser.add_argument("--metric", choices=METRICS, default="overlap", help="default: overlap")
        add_format(parser)

    def run(self, progress: Progress, **options: Any) -> Listing:
        state = changes.state(MOVIES)
        rows = (
            (user, rank, match.user, match.score)
            for user in chosen_users(options)
            for rank, match in enumerate(
                users.most_similar(user, options["limit"], options["metric"], state), start=1
            )
        )
        return Listing(["user", "rank", "similar_user", "score"], rows)
