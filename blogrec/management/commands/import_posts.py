import re
from typing import Any

from django.core.management.base import CommandParser

from blogrec import blogs, imports, snapshot
from blogrec.models import Blog
from recsite.core.commands import ImportCommand, file_path
from recsite.core.errors import UserError
from recsite.core.reports import ImportReport
from recsite.core.tables.columns import read_options
from recsite.core.work import Work


class Command(ImportCommand):
    help = "Import a blog's posts from its address, an export, a table or a built site's folder."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("blog", help="its id; it is created if it is new")
        parser.add_argument("source", help="a file, a folder, a zip or an http(s) address")
        parser.add_argument(
            "--site-url", default="", metavar="URL", help="for a source that holds no addresses"
        )
        parser.add_argument("--ghost-key", metavar="KEY", help="a Ghost Content API key")
        super().add_arguments(parser)

    def run(self, work: Work, **options: Any) -> None:
        if re.match("https?://", options["source"], re.IGNORECASE):
            blog, report = self._fetch(work, options)
        else:
            path, reading = file_path(options["source"]), read_options(options)
            blog, report = imports.import_posts(
                options["blog"], path, options["site_url"], reading, work
            )
        for line in report.lines():
            self.say(line)
        if not options["no_rebuild"]:
            snapshot.update_here(blog, work)

    def _fetch(self, work: Work, options: dict[str, Any]) -> tuple[Blog, ImportReport]:
        from blogrec import refreshing

        before = Blog.objects.filter(public_id=options["blog"]).first()
        given = {
            name: options[name] for name in ("source", "site_url", "ghost_key") if options[name]
        }
        blog = blogs.describe(options["blog"], given)
        try:
            return blog, refreshing.refresh(blog, work)
        except UserError:
            # A mistyped address leaves no blog behind, and does not replace one that works.
            if not before and not blog.post_set.exists():
                blogs.delete(blog)
            elif before and before.source != blog.source:
                blogs.describe(blog.public_id, {name: getattr(before, name) for name in given})
            raise
