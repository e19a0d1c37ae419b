"""A table of a blog's posts, in the form that `import_posts` reads."""

from blogrec.importing.formats.markup import Body, write_body
from blogrec.importing.formats.plain import join_tags
from blogrec.models import Blog, in_blog_time
from recsite.core import db
from recsite.core.domains import Listing


def posts(blog: Blog) -> Listing:
    details = ("url", "title", "date", "utc_offset", "image", "language", "tags")
    content = ("content__text", "content__code", "content__links")
    stored = db.in_key_order(blog.public_posts.values_list("pk", *details, *content))
    rows = (
        (
            *(url, title, in_blog_time(date, offset), image, language, join_tags(tags)),
            write_body(Body(text or "", code or "", links or [], "")),
        )
        for _, url, title, date, offset, image, language, tags, text, code, links in stored
    )
    return Listing(["url", "title", "date", "image", "language", "tags", "html"], rows)
