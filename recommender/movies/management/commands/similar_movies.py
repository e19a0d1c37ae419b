from typing import Any

from django.core.management.base import CommandParser

from recommender.movies.management import rankings
from recommender.movies.operations import recommendations
from recsite.core.domains import Listing
from recsite.core.ids import check_id
from recsite.core.progress import Progress


class Command(rankings.RankingCommand):
    help = "Print the movies that are most like a movie."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("movie", metavar="MOVIE")
        rankings.add_viewer(parser)
        super().add_arguments(parser)

    def run(self, progress: Progress, **options: Any) -> Listing:
        movie = check_id("movie", options["movie"])
        found = recommendations.like_movie(movie, **rankings.question(options))
        return Listing(rankings.columns(options), rankings.rows(found, options))
