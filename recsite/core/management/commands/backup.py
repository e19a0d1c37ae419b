from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from recsite.core.backups.backup import back_up
from recsite.core.errors import UserError
from recsite.core.management.base import SiteCommand
from recsite.core.progress import Progress


class Command(SiteCommand):
    help = "Save all of the site's data in one file. The site can go on running."
    # A backup changes nothing, so it does not migrate first.
    uses_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="replaced once the new backup is complete")

    def run(self, progress: Progress, **options: Any) -> None:
        path = options["file"].resolve()
        if not path.parent.is_dir() or (path.exists() and not path.is_file()):
            raise UserError(f"Cannot write {path}: give a file's name, in a folder that exists.")
        self.say(f"Saved {back_up(path, progress):,} rows in {options['file']}")
