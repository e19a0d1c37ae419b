from typing import Any

from django.core.management.base import CommandParser

from recommender.movies.constants import MOVIES
from recommender.movies.importing import files
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.tables.columns import read_options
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
        super().add_arguments(parser)

    def load(self, progress: Progress, **options: Any) -> ImportReport:
        chosen = {name: options[name] for name in ("user", "scale", "min_rating")}
        return files.import_likes(options["file"], read_options(options), progress, **chosen)
