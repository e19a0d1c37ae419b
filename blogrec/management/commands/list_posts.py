from typing import Any

from django.core.management.base import CommandParser

from blogrec import blogs
from recsite.core import database
from recsite.core.commands import SiteCommand, add_format
from recsite.core.domains import Rows
from recsite.core.work import Work

COLUMNS = ["url", "title", "date", "tags"]


class Command(SiteCommand):
    help = "Print a blog's public posts."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("blog")
        add_format(parser)

    def run(self, work: Work, **options: Any) -> Rows:
        stored = blogs.get(options["blog"]).public_posts.values_list("pk", *COLUMNS)
        return Rows(COLUMNS, (row[1:] for row in database.in_key_order(stored)))
