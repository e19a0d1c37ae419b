from typing import Any

from django.core.management.base import CommandParser

from recommender.services.constants import METRICS, SECONDS_IN, SERVICES
from recommender.services.importing import files
from recsite.core.errors import UserError
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.tables.columns import ReadOptions
from recsite.core.management.base import ImportCommand, file_path
from recsite.core.progress import Progress


class Command(ImportCommand):
    help = "Import measurements of services: a long table, a matrix, or WS-DREAM."
    domain = SERVICES

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", nargs="?", type=file_path, help="a file, folder or zip")
        parser.add_argument("--users", type=file_path, metavar="FILE", help="where callers are")
        parser.add_argument("--services", type=file_path, metavar="FILE", help="their details")
        parser.add_argument("--unit", choices=SECONDS_IN, help="of the response times")
        parser.add_argument("--user", metavar="ID", help="whose file it is, if it does not say")
        parser.add_argument("--category", metavar="C", help="for every service in the file")
        parser.add_argument("--metric", choices=METRICS, help="what a matrix holds")
        super().add_arguments(parser)

    def load(self, reading: ReadOptions, progress: Progress, **options: Any) -> ImportReport:
        details = {noun: path for noun in files.KINDS if (path := options[f"{noun}s"])}
        if not options["file"] and not details:
            raise UserError("Name a file of measurements, or give --users or --services.")
        return files.import_measurements(
            options["file"], details, files.options_of(options), reading, progress
        )
