from collections.abc import Callable
from typing import Any

from django.core.management.base import CommandParser

from recsite.core import domains
from recsite.core.commands import SiteCommand, add_format
from recsite.core.domains import Rows
from recsite.core.work import Work


def _tables() -> dict[str, Callable[[], Rows]]:
    return {name: rows for domain in domains.every() for name, rows in domain.exports().items()}


class Command(SiteCommand):
    help = "Print a table in the form that its importer reads."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("table", choices=_tables())
        add_format(parser)

    def run(self, work: Work, **options: Any) -> Rows:
        return _tables()[options["table"]]()
