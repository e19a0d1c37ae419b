from typing import Any

from django.core.management.base import CommandParser

from blogrec.models import in_blog_time
from blogrec.operations import blogs
from recsite.core import db
from recsite.core.domains import Listing
from recsite.core.management.base import SiteCommand, add_format
from recsite.core.progress import Progress

COLUMNS = ["url", "title", "date", "tags"]


class Command(SiteCommand):
    help = "Print a blog's public posts."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("blog")
        add_format(parser)

    def run(self, progress: Progress, **options: Any) -> Listing:
        stored = blogs.get(options["blog"]).public_posts.values_list("pk", *COLUMNS, "utc_offset")
        rows = (
            (url, title, in_blog_time(date, offset), tags)
            for _, url, title, date, tags, offset in db.in_key_order(stored)
        )
        return Listing(COLUMNS, rows)
