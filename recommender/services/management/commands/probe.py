import os
from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser

from recommender.services import limits
from recommender.services.constants import OWN_ADDRESS
from recommender.services.management.options import number
from recommender.services.operations import probing
from recsite.core.domains import Listing
from recsite.core.errors import UserError
from recsite.core.ids import check_id
from recsite.core.limits import ROWS_PER_REQUEST
from recsite.core.management.base import SiteCommand, add_format, whole_number
from recsite.core.progress import Progress

COLUMNS = ["user", "service", "response_time", "ok", "timestamp"]


class Command(SiteCommand):
    help = "Time HTTP calls from this machine. Prints the rows, and can send them to a site."
    uses_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("urls", nargs="+", metavar="URL", help="each is also a service's id")
        parser.add_argument("--user", required=True, metavar="ID", help="a name for this place")
        parser.add_argument("--category", metavar="C", help="of these services, for --send")
        parser.add_argument(
            "--count",
            type=whole_number(1, limits.PROBE_CALLS),
            default=3,
            help="calls to each (default: 3)",
        )
        parser.add_argument(
            "--timeout",
            type=number(0.01, limits.PROBE_SECONDS),
            default=10,
            help="seconds until a call fails (default: 10)",
        )
        parser.add_argument("--send", metavar="SITE_URL", help="with a write key in RECSITE_KEY")
        add_format(parser)

    def run(self, progress: Progress, **options: Any) -> Listing:
        check_id("user", options["user"])
        urls = [probing.check_url(url) for url in dict.fromkeys(options["urls"])]
        key = os.environ.get("RECSITE_KEY", "").strip()
        if options["send"]:
            probing.check_url(options["send"])
            if not (key and key.isascii() and key.isprintable()):
                raise UserError("--send needs a write key in RECSITE_KEY. `create_key` makes one.")
        elif options["category"]:
            self.say("These rows have no category. Give --category when you import them.")
        return Listing(COLUMNS, self._rows(urls, key, options))

    def _rows(
        self, urls: list[str], key: str, options: dict[str, Any]
    ) -> Iterator[tuple[Any, ...]]:
        """Each row is printed before it is sent, so none is lost if the site refuses."""
        extras = {"ip": OWN_ADDRESS, "category": options["category"] or ""}
        rows = []
        for call in probing.probe(urls, options["count"], options["timeout"]):
            if call.failure:
                self.say(f"{call.service} failed: {call.failure}")
            row = (
                options["user"],
                call.service,
                call.response_time,
                not call.failure,
                call.timestamp,
            )
            rows.append(dict(zip(COLUMNS, row, strict=True)) | extras)
            yield row
        if options["send"]:
            for start in range(0, len(rows), ROWS_PER_REQUEST):
                probing.send(options["send"], key, rows[start : start + ROWS_PER_REQUEST])
            self.say(f"Sent {len(rows):,} measurements to {options['send']}")
