"""What every command shares: a ready database, progress, output, and one-line errors."""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import Error as DatabaseFailure

from recsite.core import domains, limits
from recsite.core.db import schema
from recsite.core.domains import Listing
from recsite.core.errors import UserError
from recsite.core.importing.reports import ImportReport, in_words
from recsite.core.importing.tables.columns import ReadOptions, read_options
from recsite.core.importing.wording import for_command
from recsite.core.management.output import FORMATS, printable, write_table
from recsite.core.progress import Progress, shown_progress
from recsite.core.snapshots import live, rebuilds

INTERRUPTED = 130


class SiteCommand(BaseCommand):
    """Subclasses write `run`. What it returns is printed to standard output."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--no-color", "--force-color")
    }
    uses_database = True
    # A domain that the command asks, which is first built if it needs to be.
    asks = ""

    def run(self, progress: Progress, **options: Any) -> Listing | None:
        raise NotImplementedError

    def create_parser(self, prog_name: str, subcommand: str, **options: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, allow_abbrev=False, **options)
        if parser.called_from_command_line:
            parser.error = _usage_error  # type: ignore[method-assign]
        return parser

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            self._run_and_print(options)
        except UserError as error:
            raise CommandError(printable(for_command(str(error)))) from error
        except BrokenPipeError:
            # The reader has enough, as `head` does. Python would complain again on its last flush.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except OSError as error:
            raise CommandError(str(error)) from error
        except DatabaseFailure as error:
            raise CommandError(f"The database failed: {' '.join(str(error).split())}") from error
        except KeyboardInterrupt:
            raise CommandError("Interrupted.", returncode=INTERRUPTED) from None

    def say(self, message: str) -> None:
        """Write to standard error."""
        self.stderr.write(printable(for_command(message)), style_func=str)

    def rebuild(self, domain: str, progress: Progress) -> None:
        overview = domains.named(domain).overview(rebuilds.rebuild(domain, progress))
        sizes = {name.lower(): size for name, size in overview.sizes.items()}
        self.say(f"Rebuilt {domain}: {in_words(sizes) or 'no data yet'}")

    def _run_and_print(self, options: dict[str, Any]) -> None:
        if self.uses_database:
            schema.migrate()
        with shown_progress() as progress:
            if self.asks:
                live.ensure_built(self.asks, progress)
            table = self.run(progress, **options)
        if table is not None:
            write_table(table, self.stdout._out, options.get("format"))


class ImportCommand(SiteCommand):
    """Subclasses write `load`. This prints the report and rebuilds what changed."""

    domain: str

    def load(self, reading: ReadOptions, progress: Progress, **options: Any) -> ImportReport:
        raise NotImplementedError

    def add_arguments(self, parser: CommandParser) -> None:
        add_read_options(parser)
        parser.add_argument(
            "--dry-run", action="store_true", help="show how it is understood, and store nothing"
        )
        parser.add_argument("--no-rebuild", action="store_true", help="leave the rebuild for later")

    def run(self, progress: Progress, **options: Any) -> None:
        reading = read_options(options)
        try:
            report = self.load(reading, progress, **options)
        finally:
            for line in reading.understanding.lines() if reading.dry_run else ():
                self.say(line)
        for line in report.lines():
            self.say(line)
        if reading.dry_run:
            self.say("This was a dry run: those are the counts to expect, and nothing was stored.")
        elif not options["no_rebuild"]:
            self.update_answers(report, progress)

    def update_answers(self, report: ImportReport, progress: Progress) -> None:
        if rebuilds.follows_import(self.domain, report):
            self.rebuild(self.domain, progress)
        elif report.stored:
            self.say(
                "These are in the answers now, and too few to build for."
                f" To have the model learn from them at once, run `rebuild {self.domain}`."
            )


def add_format(parser: CommandParser) -> None:
    parser.add_argument(
        "--format",
        choices=FORMATS,
        help="json is JSON Lines (default: csv, or table on a terminal)",
    )


def add_limit(parser: CommandParser, default: int) -> None:
    parser.add_argument(
        "--limit",
        type=whole_number(1, limits.RESULTS),
        default=default,
        help=f"how many results (default: {default})",
    )


def add_read_options(parser: CommandParser) -> None:
    parser.add_argument(
        "--column",
        action="append",
        metavar="FIELD=HEADER",
        help="read that column as the field, as in user=visitorid (may be repeated)",
    )
    parser.add_argument(
        "--ignore-column",
        action="append",
        metavar="HEADER",
        help="a column that does not matter (may be repeated)",
    )
    parser.add_argument("--encoding", help="if not UTF-8, UTF-16 or Windows-1252")
    parser.add_argument("--date-order", choices=["dmy", "mdy"], help="for dates like 01/02/2024")
    parser.add_argument(
        "--decimal", choices=[".", ","], metavar="MARK", help="for numbers like 1,234"
    )


def file_path(text: str) -> Path:
    """An argument that names a file. `-` is standard input."""
    return Path("/dev/stdin" if text == "-" else text)


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"give a whole number from {least} to {most}")
        return int(text)

    return parse


def _usage_error(message: str) -> NoReturn:
    print(f"CommandError: {printable(message)}. See --help.", file=sys.stderr)
    sys.exit(2)
