"""Finding, describing and deleting blogs."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from blogrec.constants import BLOGS
from blogrec.models import Blog, Content, LastVisit, Omission, Post, Rule, Suggestion
from blogrec.serving.addresses import host_of, web_url
from recsite.core import db
from recsite.core.errors import NotFoundError, UserError
from recsite.core.ids import check_id
from recsite.core.snapshots import changes
from recsite.core.snapshots.backlog import BulkWrite

DETAILS = ("title", "site_url", "aliases", "method", "source", "ghost_key", "refresh_minutes")
POSTS_PER_TRANSACTION = 2_000


def get(name: str) -> Blog:
    if blog := Blog.objects.filter(public_id=check_id("blog", name)).first():
        return blog
    raise unknown(name)


def unknown(name: str) -> NotFoundError:
    return NotFoundError(f"There is no blog {name!r}.")


def the_only_one() -> Blog:
    found = list(Blog.objects.order_by("public_id")[:20])
    if len(found) != 1:
        names = ", ".join(blog.public_id for blog in found)
        raise UserError(f"Name a blog: {names}." if found else "There are no blogs yet.")
    return found[0]


def search(words: str) -> QuerySet[Blog]:
    return Blog.objects.filter(Q(public_id__icontains=words) | Q(title__icontains=words))


def tidy_detail(name: str, value: Any) -> Any:
    """A detail as it is stored. A host name alone is taken to be an https address."""
    if name == "aliases":
        hosts = [host_of(each) for each in re.split(r"[\s,]+", value) if each]
        if not all(re.fullmatch(r"[\w.:\[\]-]+", host) for host in hosts):
            raise UserError("An alias is a host name, such as old.example.com.")
        return " ".join(dict.fromkeys(hosts))
    if name in ("site_url", "source") and value:
        if not (url := web_url(value if "://" in value else f"https://{value}")):
            raise UserError(f"{value[:100]!r} is not an http or https address.")
        return url
    return value


def describe(name: str, details: Mapping[str, Any]) -> Blog:
    """Create the blog if need be, and set the details that are given."""
    check_id("blog", name)
    details = {field: tidy_detail(field, value) for field, value in details.items()}
    with changes.writing(BLOGS) as entry:
        blog, _ = Blog.objects.get_or_create(public_id=name)
        changed = {field for field, value in details.items() if getattr(blog, field) != value}
        for field in changed:
            setattr(blog, field, details[field])
        if "method" in changed:
            blog.revision = blog.claimed = entry.position
            blog.ranked = 0
        if changed & {"source", "ghost_key"}:
            blog.refreshed = blog.fetched = blog.paused_until = None
            blog.refresh_error = ""
            LastVisit.objects.filter(blog=blog).delete()
        blog.save()
    return blog


def newest_post(blog: Blog) -> int:
    """Keys only grow, so a post with a higher one than this is stored after now."""
    return blog.post_set.aggregate(key=Max("pk"))["key"] or 0


def note_listed(blog: Blog, when: datetime) -> None:
    """Record that the blog's posts are known as they stood at this time."""
    Blog.objects.filter(pk=blog.pk).exclude(listed__gte=when).update(listed=when)


def note_omissions(blog: Blog, reasons: Mapping[int, str]) -> None:
    """By `Address.key`, why a source's entries were not stored."""
    Omission.objects.bulk_create(
        [Omission(blog=blog, key=key, reason=reason[:60]) for key, reason in reasons.items()],
        batch_size=POSTS_PER_TRANSACTION,
        update_conflicts=True,
        unique_fields=["blog", "key"],
        update_fields=["reason"],
    )


@contextmanager
def revising(blog: Blog, within: BulkWrite | None = None) -> Iterator[changes.LogEntry]:
    """A write to posts, which outdates the blog's lists. Its position is their new revision."""
    with within.transaction() if within else changes.writing(BLOGS) as entry:
        if not Blog.objects.filter(pk=blog.pk).update(
            revision=entry.position, changed=timezone.now()
        ):
            raise unknown(blog.public_id)
        entry.touch("blogs", [blog.public_id])
        yield entry


def delete(blog: Blog) -> None:
    """In short transactions. If it is interrupted, the rest of the blog is there to delete."""
    while True:
        with revising(blog):
            ids = list(blog.post_set.values_list("pk", flat=True)[:POSTS_PER_TRANSACTION])
            delete_posts(ids)
            if len(ids) < POSTS_PER_TRANSACTION:
                Blog.objects.filter(pk=blog.pk).delete()
                return
        db.let_writers_pass()


def delete_posts(ids: list[int]) -> None:
    """Call it while `revising`."""
    Suggestion.objects.filter(post__in=ids).delete()
    Content.objects.filter(post__in=ids).delete()
    Rule.objects.filter(Q(post__in=ids) | Q(other__in=ids)).delete()
    Post.objects.filter(pk__in=ids).only("pk").delete()
