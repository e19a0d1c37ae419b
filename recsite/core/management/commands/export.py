from typing import Any

from django.core.management.base import CommandParser

from recsite.core import domains
from recsite.core.domains import Listing
from recsite.core.errors import UserError
from recsite.core.management.base import SiteCommand, add_format
from recsite.core.progress import Progress


class Command(SiteCommand):
    help = "Print a table in the form that its importer reads."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("table", help="its name; a wrong one lists them all")
        add_format(parser)

    def run(self, progress: Progress, **options: Any) -> Listing:
        tables = {name: rows for each in domains.every() for name, rows in each.exports().items()}
        if options["table"] not in tables:
            raise UserError(f"There is no table {options['table']!r}. Try: {', '.join(tables)}.")
        return tables[options["table"]]()
