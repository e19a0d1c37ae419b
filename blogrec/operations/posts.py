"""Finding and withdrawing posts, and the owner's choices about them."""

import re
from collections.abc import Collection

from django.db.models import Q, QuerySet
from django.utils import timezone

from blogrec import limits
from blogrec.models import Blog, Content, Post, Rule
from blogrec.operations import blogs, lists
from blogrec.serving.addresses import Address, best_match, blog_hosts, host_of, link_url
from recsite.core import db
from recsite.core.errors import NotFoundError, UserError

POSTS_PER_TRANSACTION = 500


def find(blog: Blog, url: str, among: QuerySet[Post] | None = None) -> Post:
    """The post that a reader at this address is on."""
    among = blog.public_posts if among is None else among
    found = {post.url: post for post in among.filter(key=Address.of(url).key).order_by("pk")}
    if match := best_match(url, found, blog_hosts(blog.site_url, blog.aliases)):
        return found[match]
    raise unknown(blog.public_id, url)


def address_in(blog: Blog, typed: str) -> str:
    """What the owner means by an address that may lack its scheme, or be only a path."""
    typed = typed.strip()
    if "://" in typed:
        return typed
    path = "/" + typed.lstrip("/")
    if post := blog.post_set.filter(key=Address.of(path).key).order_by("withdrawn").first():
        return post.url
    home = blog.site_url or blog.post_set.values_list("url", flat=True).first() or ""
    if host_of(typed) in {host_of(home), *blog.aliases.split()} - {""}:
        return f"https://{typed.lstrip('/')}"
    return link_url(typed, home.rstrip("/") + "/") if " " not in typed else ""


def unknown(blog: str, url: str) -> NotFoundError:
    return NotFoundError(f"The blog {blog!r} has no public post at {url[:200]!r}.")


def search(words: str) -> QuerySet[Post]:
    """By words of a title, or by one or more addresses, which may lack their scheme or host."""
    terms = words.replace(", ", " ").split()
    by_title = Q(*(Q(title__icontains=word) for word in terms[:10]))
    if not terms or not all(re.search(r"/|\?\w+=", term) for term in terms):
        return Post.objects.filter(by_title)
    by_address = Q(key__in=[Address.of(term).key for term in terms[: limits.ADDRESSES_LISTED]])
    return Post.objects.filter(by_address if "://" in words else by_address | by_title)


def withdraw(blog: Blog, ids: Collection[int], reason: str) -> int:
    """Take posts out of every answer at once, and forget what they said."""
    count, waiting = 0, list(ids)
    for first in range(0, len(waiting), POSTS_PER_TRANSACTION):
        some = waiting[first : first + POSTS_PER_TRANSACTION]
        with blogs.revising(blog) as written:
            count += erase(some, reason, written.position)
        db.let_writers_pass()
    return count


def erase(ids: list[int], reason: str, revision: int) -> int:
    """One transaction's worth of `withdraw`. Call it while `revising`."""
    Content.objects.filter(post__in=ids).delete()
    return Post.objects.filter(pk__in=ids, withdrawn="").update(
        withdrawn=reason[:60],
        withdrawn_at=timezone.now(),
        revision=revision,
        title="",
        image="",
        tags=[],
        digest="",
    )


def choose(post: Post, **choices: bool) -> None:
    """Set `hidden` or `shows_related`."""
    with blogs.revising(post.blog):
        Post.objects.filter(pk=post.pk).update(**choices)
    post.refresh_from_db()


def set_rule(post: Post, other: Post, kind: str | None) -> None:
    """Pin or exclude `other` under `post`. With no kind, leave the pair to the ranking."""
    if post == other:
        raise UserError("A post cannot be related to itself.")
    with blogs.revising(post.blog) as written:
        post.rules.filter(other=other).delete()
        if kind == Rule.Kind.PIN and post.rules.filter(kind=kind).count() >= limits.PINS_PER_POST:
            raise UserError(f"A post can have {limits.PINS_PER_POST} pins.")
        if kind:
            Rule.objects.create(post=post, other=other, kind=kind)
        # The rule holds at once. The next update gives a freed post the place that it earns.
        rest = [each for each in lists.stored(post) if each[0] != other.pk]
        lists.replace(post.blog, {post.pk: rest})
        Post.objects.filter(pk=post.pk).update(revision=written.position)
