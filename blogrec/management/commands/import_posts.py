import re
from typing import Any

from django.core.management.base import CommandParser

from blogrec.importing import files
from blogrec.operations import builds
from recsite.core.errors import UserError
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.tables.columns import ReadOptions
from recsite.core.management.base import ImportCommand, file_path
from recsite.core.progress import Progress
lazy from blogrec.importing import fetches

HOST_NAME = re.compile(r"([\w-]+\.)+(?!csv|tsv|xml|xls|json|zip|gz|atom|rss)[a-z]{2,}(/|$)")


class Command(ImportCommand):
    help = "Import a blog's posts from its address, an export, a table or a built site's folder."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("blog", help="its id; it is created if it is new")
        parser.add_argument("source", help="a file, a folder, a zip or an http(s) address")
        parser.add_argument(
            "--site-url", default="", metavar="URL", help="for a source that holds no addresses"
        )
        parser.add_argument("--ghost-key", metavar="KEY", help="a Ghost Content API key")
        parser.add_argument(
            "--restore",
            action="store_true",
            help="believe a file even if it is old, so withdrawn posts come back",
        )
        parser.add_argument(
            "--post-type", default="", metavar="TYPE", help="in a WordPress export, if not post"
        )
        super().add_arguments(parser)

    def load(self, reading: ReadOptions, progress: Progress, **options: Any) -> ImportReport:
        name, source = options["blog"], options["source"]
        if re.match("https?://", source, re.IGNORECASE):
            if reading.dry_run:
                raise UserError("`--dry-run` is for a file. Save the blog's feed, and name that.")
            reading.require_applied()
            given = {
                key: options[key] for key in ("source", "site_url", "ghost_key") if options[key]
            }
            self.blog, report = fetches.import_address(name, given, progress)
        else:
            path = file_path(source)
            if not path.exists() and HOST_NAME.match(source):
                raise UserError(
                    f"There is no file {source}. For an address, write https://{source}"
                )
            self.blog, report = files.import_posts(
                name,
                path,
                options["site_url"],
                reading,
                progress,
                options["restore"],
                options["post_type"],
            )
        return report

    def update_answers(self, report: ImportReport, progress: Progress) -> None:
        builds.update_here(self.blog, progress)
