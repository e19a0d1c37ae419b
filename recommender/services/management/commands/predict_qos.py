from typing import Any

from django.core.management.base import CommandParser

from recommender.services.constants import SERVICES
from recommender.services.importing.formats.table import read_pairs
from recommender.services.management.options import add_metric_and_method
from recommender.services.operations import predictions
from recommender.services.serving.results import Prediction
from recsite.core.domains import Listing
from recsite.core.errors import UserError
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import open_one
from recsite.core.importing.tables.columns import read_options
from recsite.core.management.base import SiteCommand, add_format, file_path
from recsite.core.progress import Progress


class Command(SiteCommand):
    help = "Predict the response time or throughput of each user and service in a table."
    asks = SERVICES

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=file_path, help="a table with user and service columns")
        add_metric_and_method(parser)
        parser.add_argument("--encoding", help="if not UTF-8, UTF-16 or Windows-1252")
        add_format(parser)

    def run(self, progress: Progress, **options: Any) -> Listing:
        report = ImportReport()
        with open_one(options["file"]) as file:
            pairs = read_pairs(file, read_options(options), report)
        # Leaving a row out would shift every later answer.
        if report.rejected:
            raise UserError(report.lines()[0])
        batch = predictions.predict_pairs(pairs, options["metric"], options["method"])
        if batch.unknown_callers:
            self.say(f"Unknown users, taken to be anywhere: {batch.unknown_callers:,}")
        if batch.unknown_services:
            self.say(f"Unknown services, given the basis 'none': {batch.unknown_services:,}")
        rows = (pair + answer for pair, answer in zip(pairs, batch.predictions, strict=True))
        return Listing(["user", "service", *Prediction._fields], rows)
