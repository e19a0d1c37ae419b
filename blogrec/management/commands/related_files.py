import json
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from blogrec.operations.related import DEFAULT_LIMIT
from recsite.core.errors import UserError
from recsite.core.importing.reports import ImportReport
from recsite.core.management.base import SiteCommand, add_limit
from recsite.core.progress import Progress
lazy from blogrec.importing.related_files import relate


class Command(SiteCommand):
    help = "Print the related posts of a folder of Markdown as JSON, with no server or database."
    uses_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path, help="such as Hugo's content/")
        add_limit(parser, default=DEFAULT_LIMIT)

    def run(self, progress: Progress, **options: Any) -> None:
        report = ImportReport()
        lists = relate(options["folder"], options["limit"], report, progress)
        *remarks, _ = report.lines()
        for line in remarks:
            self.say(line)
        if report.rejected and not lists:
            raise UserError(f"No post in {options['folder']} could be read.")
        self.stdout.write(json.dumps(lists, ensure_ascii=False, indent=2))
        self.say(f"Ranked {len(lists):,} post{'s' * (len(lists) != 1)}")
