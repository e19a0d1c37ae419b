from typing import Any

from django.core.management.base import CommandParser

from recommender.movies.constants import MOVIES
from recommender.movies.importing import files
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.tables.columns import ReadOptions
from recsite.core.management.base import ImportCommand, file_path
from recsite.core.progress import Progress


class Command(ImportCommand):
    help = "Import titles and other details: a table, MovieLens or MovieTweetings."
    domain = MOVIES

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=file_path, help="a file, folder or zip")
        super().add_arguments(parser)

    def load(self, reading: ReadOptions, progress: Progress, **options: Any) -> ImportReport:
        return files.import_movies(options["file"], reading, progress)
