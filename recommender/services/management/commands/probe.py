import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management.base import CommandParser

from recommender.services import limits
from recommender.services.constants import OWN_ADDRESS
from recommender.services.management.options import checked, number
from recommender.services.operations import probing
from recommender.services.operations.probed_site import ProbedSite, SiteError
from recommender.services.operations.probing import Target
from recommender.services.serving.locations import parse_country
from recsite.core.domains import Listing
from recsite.core.errors import UserError
from recsite.core.ids import check_id
from recsite.core.limits import ROWS_PER_REQUEST
from recsite.core.management.base import SiteCommand, add_format, whole_number
from recsite.core.management.output import write_table
from recsite.core.progress import Progress

COLUMNS = ["user", "service", "response_time", "ok", "timestamp"]


class Command(SiteCommand):
    help = "Time HTTP calls from this machine. Prints the rows, and can send them to a site."
    uses_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "urls",
            nargs="*",
            metavar="URL",
            help="each is also a service's id (default: the site's services in --category)",
        )
        parser.add_argument("--user", required=True, metavar="ID", help="a name for this place")
        parser.add_argument("--category", metavar="C", help="of these services, for --send")
        parser.add_argument(
            "--country",
            metavar="C",
            type=checked(parse_country, "a country"),
            help="of this place, for --send (default: that of its address)",
        )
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
        parser.add_argument(
            "--every",
            metavar="SECONDS",
            type=number(*limits.PROBE_EVERY_SECONDS),
            help="go on, with a round this often",
        )
        parser.add_argument("--send", metavar="SITE_URL", help="with a probe key in RECSITE_KEY")
        add_format(parser)

    def run(self, progress: Progress, **options: Any) -> None:
        check_id("user", options["user"])
        self.options, self.site = options, self._site(options)
        self.targets = [
            Target(url, probing.check_url(url)) for url in dict.fromkeys(options["urls"])
        ]
        if not self.targets and not (self.site and options["category"]):
            raise UserError(
                "Name some URLs, or give --send and --category to ask the site for them."
            )
        self.unsent: list[dict[str, Any]] = []
        self.has_printed, self.last_note = False, ""
        while True:
            started = time.monotonic()
            self._round()
            if not options["every"]:
                return
            time.sleep(max(started + options["every"] - time.monotonic(), 0))

    def _site(self, options: dict[str, Any]) -> ProbedSite | None:
        if not options["send"]:
            if options["urls"] and options["category"]:
                self.say("These rows have no category. Give --category when you import them.")
            if options["country"]:
                self.say("These rows have no country. Give it with --users when you import them.")
            return None
        key = os.environ.get("RECSITE_KEY", "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise UserError(
                "--send needs a key in RECSITE_KEY. `create_key NAME --scope probe` makes one."
            )
        return ProbedSite(probing.check_url(options["send"]), key)

    def _round(self) -> None:
        """Each row is printed before it is sent, so none is lost if the site refuses."""
        if self.site and not self.options["urls"]:
            with self._going_on():
                self.targets = self.site.targets(self.options["category"])
        table = Listing(COLUMNS, self._rows())
        write_table(table, self.stdout._out, self.options["format"], continued=self.has_printed)
        self.has_printed = True
        if self.site and self.unsent:
            with self._going_on():
                self._send(self.site)
        del self.unsent[:-ROWS_PER_REQUEST]

    def _rows(self) -> Iterator[tuple[Any, ...]]:
        options = self.options
        extras = {"ip": OWN_ADDRESS, "country": options["country"] or ""}
        # A service that the site listed keeps whatever category it has by now.
        if options["urls"]:
            extras["category"] = options["category"] or ""
        for call in probing.probe(self.targets, options["count"], options["timeout"]):
            if call.failure:
                self.say(f"{call.service} failed: {call.failure}")
            row = (
                options["user"],
                call.service,
                call.response_time,
                not call.failure,
                call.timestamp,
            )
            self.unsent.append(dict(zip(COLUMNS, row, strict=True)) | extras)
            yield row

    def _send(self, site: ProbedSite) -> None:
        count = len(self.unsent)
        while self.unsent:
            note = site.send(self.unsent[:ROWS_PER_REQUEST])
            del self.unsent[:ROWS_PER_REQUEST]
        self.say(f"Sent {count:,} measurement{'s' * (count != 1)} to {site.url}")
        if note not in ("", self.last_note):
            self.say(f"The site cannot place this probe: {note}")
        self.last_note = note

    @contextmanager
    def _going_on(self) -> Iterator[None]:
        """With --every, trouble at the site only puts things off until the next round."""
        try:
            yield
        except SiteError as error:
            if not self.options["every"]:
                raise
            self.say(str(error))
