from typing import Any

from django.core.management.base import CommandParser

from recommender.movies import imports
from recommender.movies.domain import MOVIES
from recsite.core.commands import ImportCommand, file_path
from recsite.core.reports import ImportReport
from recsite.core.tables.columns import read_options
from recsite.core.work import Work


class Command(ImportCommand):
    help = "Import titles and other details: a table, MovieLens or MovieTweetings."
    domain = MOVIES

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=file_path, help="a file, folder or zip")
        super().add_arguments(parser)

    def load(self, work: Work, **options: Any) -> ImportReport:
        return imports.import_movies(options["file"], read_options(options), work)
