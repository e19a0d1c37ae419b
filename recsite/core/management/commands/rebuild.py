from typing import Any

from django.core.management.base import CommandParser

from recsite.core import domains
from recsite.core.management.base import SiteCommand
from recsite.core.progress import Progress


class Command(SiteCommand):
    help = "Build a new snapshot from the database. A running site changes to it with no pause."

    def add_arguments(self, parser: CommandParser) -> None:
        names = [domain.name for domain in domains.every()]
        parser.add_argument("domain", nargs="?", choices=names, help="default: all")

    def run(self, progress: Progress, **options: Any) -> None:
        for domain in domains.every():
            if options["domain"] in (None, domain.name):
                self.rebuild(domain.name, progress)
