from typing import Any

from django.core.management.base import CommandParser

from recsite.core import domains
from recsite.core.domains import Listing
from recsite.core.errors import UserError
from recsite.core.management.base import SiteCommand, add_format
from recsite.core.progress import Progress


class Command(SiteCommand):
    help = "Score each method, baselines included, on this site's own data."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("what", choices=["movies", "services", "blog"])
        parser.add_argument("blog", nargs="?", help="which blog")
        add_format(parser)

    def run(self, progress: Progress, **options: Any) -> Listing:
        if options["what"] == "blog":
            return domains.named("blogs").evaluate(options["blog"], progress)
        if options["blog"]:
            raise UserError(f"`evaluate {options['what']}` takes no further name.")
        return domains.named(options["what"]).evaluate(None, progress)
