from typing import Any

from django.core.management.base import CommandParser

from recommender.movies import users
from recommender.movies.domain import MOVIES
from recommender.movies.kinds import METRICS
from recommender.movies.management.chosen_users import add_users, chosen_users
from recsite.core import changes
from recsite.core.commands import SiteCommand, add_format, add_limit
from recsite.core.domains import Rows
from recsite.core.work import Work


class Command(SiteCommand):
    help = "Print the users whose likes are most like each given user's."
    asks = MOVIES

    def add_arguments(self, parser: CommandParser) -> None:
        add_users(parser)
        add_limit(parser, default=1)
        parser.add_argument("--metric", choices=METRICS, default="overlap", help="default: overlap")
        add_format(parser)

    def run(self, work: Work, **options: Any) -> Rows:
        state = changes.state(MOVIES.name)
        rows = (
            (user, rank, match.user, match.score)
            for user in chosen_users(options)
            for rank, match in enumerate(
                users.most_similar(user, options["limit"], options["metric"], state), start=1
            )
        )
        return Rows(["user", "rank", "similar_user", "score"], rows)
