from typing import Any

from django.core.management.base import CommandParser

from blogrec.models import Method
from blogrec.operations import blogs, builds, checks, exports, related
from recsite.core.domains import Listing
from recsite.core.errors import UserError
from recsite.core.management.base import SiteCommand, add_format, add_limit
from recsite.core.progress import Progress


class Command(SiteCommand):
    help = "Print the posts that are related to each given post."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("blog")
        parser.add_argument("urls", nargs="*", metavar="URL")
        parser.add_argument("--all", action="store_true", help="every post")
        add_limit(parser, default=related.DEFAULT_LIMIT)
        parser.add_argument(
            "--method", choices=Method.values, help="default: the blog's, which starts as hybrid"
        )
        add_format(parser)

    def run(self, progress: Progress, **options: Any) -> Listing:
        if bool(options["urls"]) == options["all"]:
            raise UserError("Give one or more URLs, or --all.")
        blog = blogs.get(options["blog"])
        method = options["method"] or blog.method
        if method == blog.method:
            builds.update_here(blog, progress)
            for url in options["urls"]:
                if not (verdict := checks.check_page(blog, url)).is_shown:
                    self.say(f"{url}: {verdict.text}")
        return exports.related(blog, options["urls"] or None, method, options["limit"], progress)
