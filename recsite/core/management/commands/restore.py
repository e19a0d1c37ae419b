from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from recsite.core import domains
from recsite.core.backups.restore import restore
from recsite.core.management.base import SiteCommand
from recsite.core.progress import Progress


class Command(SiteCommand):
    help = "Check a backup, and load it into this site, on SQLite or Postgres."
    # An older backup is loaded first, and migrated afterwards.
    uses_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--overwrite", action="store_true", help="replace all that the site has"
        )

    def run(self, progress: Progress, **options: Any) -> None:
        self.say(f"Restored {restore(options['file'], options['overwrite'], progress):,} rows")
        for domain in domains.every():
            self.rebuild(domain.name, progress)
