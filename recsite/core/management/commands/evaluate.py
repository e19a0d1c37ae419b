from typing import Any

from django.core.management.base import CommandParser

from recsite.core import domains
from recsite.core.domains import Domain, Listing
from recsite.core.errors import UserError
from recsite.core.management.base import SiteCommand, add_format
from recsite.core.progress import Progress


class Command(SiteCommand):
    help = "Score each method, baselines included, on this site's own data."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("what", choices=list(_by_word()))
        parts = " or ".join(each.part for each in domains.every() if each.part)
        parser.add_argument("name", nargs="?", help=f"which {parts}")
        add_format(parser)

    def run(self, progress: Progress, **options: Any) -> Listing:
        domain = _by_word()[options["what"]]
        if options["name"] and not domain.part:
            raise UserError(f"`evaluate {options['what']}` takes no further name.")
        return domain.evaluate(options["name"], progress)


def _by_word() -> dict[str, Domain[Any]]:
    return {each.part or each.name: each for each in domains.every()}
