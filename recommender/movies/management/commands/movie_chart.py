from typing import Any

from django.core.management.base import CommandParser

from recommender.movies.constants import CHARTS
from recommender.movies.management import rankings
from recommender.movies.operations import recommendations
from recsite.core.domains import Listing
from recsite.core.progress import Progress


class Command(rankings.RankingCommand):
    help = "Print the trending, the most popular or the newest movies."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("chart", choices=CHARTS)
        rankings.add_viewer(parser)
        super().add_arguments(parser)

    def run(self, progress: Progress, **options: Any) -> Listing:
        found = recommendations.chart(options["chart"], **rankings.question(options))
        return Listing(rankings.columns(options), rankings.rows(found, options))
