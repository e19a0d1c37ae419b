from typing import Any

from django.core.management.base import CommandParser

from recommender.movies.constants import MOVIES
from recommender.movies.importing import files
from recommender.movies.importing.scales import LikesOptions
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.tables.columns import ReadOptions
from recsite.core.management.base import ImportCommand, file_path
from recsite.core.progress import Progress


class Command(ImportCommand):
    help = "Import a table of likes or ratings, MovieLens, MovieTweetings, Letterboxd or IMDb."
    domain = MOVIES

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=file_path, help="a file, folder or zip")
        parser.add_argument(
            "--user", metavar="ID", help="whose file it is, if it has no user column"
        )
        parser.add_argument(
            "--scale", type=float, metavar="MAX", help="the highest possible rating"
        )
        parser.add_argument(
            "--min-rating",
            type=float,
            metavar="X",
            help="the least rating of a like (default: 80%%)",
        )
        parser.add_argument("--zero", choices=["unrated", "lowest"], help="what a rating of 0 is")
        parser.add_argument(
            "--feedback",
            action="append",
            metavar="WORD=MEANING",
            help="what a word for feedback means: like, dislike, view or skip (may be repeated)",
        )
        super().add_arguments(parser)

    def load(self, reading: ReadOptions, progress: Progress, **options: Any) -> ImportReport:
        return files.import_likes(options["file"], reading, progress, LikesOptions.of(options))
