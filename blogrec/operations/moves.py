"""Following posts to new addresses, so that the owner's choices stay with them."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple
from urllib.parse import urljoin

from django.db.models import Q

from blogrec import limits
from blogrec.models import Blog, Post, Rule
from blogrec.operations import blogs
from blogrec.serving import source_ids
from blogrec.serving.addresses import Address, blog_hosts, host_of, web_url
from recsite.core import db
from recsite.core.limits import ID_LENGTH

POSTS_PER_TRANSACTION = 250


class SiteMove(NamedTuple):
    """A blog's posts are stored twice: under the host that it has left, and under its new one."""

    old_home: str
    new_home: str
    addresses: dict[int, str]  # Where each post of the old host is now.


def relocate(blog: Blog, addresses: Mapping[int, str]) -> None:
    """Give posts new addresses. One that finds a copy of itself there leaves its choices to it."""
    waiting = list(addresses)
    for first in range(0, len(waiting), POSTS_PER_TRANSACTION):
        some = waiting[first : first + POSTS_PER_TRANSACTION]
        with blogs.revising(blog) as written:
            keys = [Address.of(addresses[pk]).key for pk in some]
            found = blog.post_set.filter(key__in=keys).exclude(pk__in=some)
            there = {Address.of(post.url): post for post in found}
            heirs, moved = {}, []
            for post in blog.post_set.filter(pk__in=some):
                url = addresses[post.pk]
                copy = there.get(Address.of(url))
                if copy and (post.withdrawn or not copy.withdrawn):
                    heirs[post.pk] = copy.pk
                    continue
                if copy:
                    heirs[copy.pk] = post.pk
                there[Address.of(url)] = post
                moved.append(_readdressed(post, url, written.position))
            _merge(blog, heirs)
            Post.objects.bulk_update(moved, ["url", "key", "image", "source_id", "revision"])
        db.let_writers_pass()


def find_site_move(blog: Blog, listed: Collection[str]) -> SiteMove | None:
    """`listed` has the addresses that a source has just given, which are now stored.

    The blog has moved if they repeat the titles of half the posts on a host that it did not give.
    """
    hosts = Counter(map(host_of, listed))
    if not hosts:
        return None
    [(new_host, _)] = hosts.most_common(1)
    rows = blog.post_set.values_list("pk", "url", "title")
    stored = [(pk, url, title, host_of(url)) for pk, url, title in rows]
    here = [(title, url) for _, url, title, host in stored if host == new_host and title]
    by_place = {(title, Address.of(url).place): url for title, url in here}
    uses = Counter(title for title, _ in here)
    by_title = {title: url for title, url in here if uses[title] == 1}
    others = Counter(host for _, _, title, host in stored if title and host not in hosts)
    for old_host, size in others.most_common():
        left = {pk: (url, title) for pk, url, title, host in stored if host == old_host}
        copies = {
            pk: copy
            for pk, (url, title) in left.items()
            if (copy := by_place.get((title, Address.of(url).place)) or by_title.get(title))
        }
        fewest = 1 if old_host == host_of(blog.site_url) else 2
        if len(copies) >= max(fewest, min(size, len(here)) / 2):
            old, new = _homes([(left[pk][0], copy) for pk, copy in copies.items()])
            guessed = {pk: _under(new, old, url) for pk, (url, _) in left.items()}
            return SiteMove(old, new, {pk: url for pk, url in guessed.items() if url} | copies)
    return None


def find_left_home(blog: Blog, home: str) -> SiteMove | None:
    """Posts whose ids hold on any host have moved by themselves, and only the blog is behind."""
    if not blog.site_url or not home or host_of(home) in blog_hosts(blog.site_url, blog.aliases):
        return None
    hosts = set(map(host_of, blog.public_posts.values_list("url", flat=True)))
    has_left = host_of(home) in hosts and host_of(blog.site_url) not in hosts
    return SiteMove(blog.site_url.rstrip("/") + "/", home, {}) if has_left else None


def move_site(blog: Blog, move: SiteMove) -> Blog:
    """The old host becomes an alias, so that a reader who is still there gets a list."""
    relocate(blog, move.addresses)
    aliases = [*blog.aliases.split(), host_of(move.old_home)]
    aliases = [host for host in aliases if host != host_of(move.new_home)][-limits.HOST_ALIASES :]
    details = {"aliases": " ".join(aliases)}
    if host_of(blog.site_url) == host_of(move.old_home):
        details["site_url"] = _under(move.new_home, move.old_home, blog.site_url.rstrip("/") + "/")
    return blogs.describe(blog.public_id, details)


def _homes(pairs: list[tuple[str, str]]) -> tuple[str, str]:
    """What most posts' old and new addresses start with, before the part that has not changed."""
    starts = Counter[tuple[str, str]]()
    for old, new in pairs:
        old_steps, new_steps = old.split("/"), new.split("/")
        # The first three are the scheme, nothing and the host.
        while min(len(old_steps), len(new_steps)) > 3 and old_steps[-1] == new_steps[-1]:
            del old_steps[-1], new_steps[-1]
        starts["/".join([*old_steps, ""]), "/".join([*new_steps, ""])] += 1
    [(homes, count)] = starts.most_common(1)
    if count > len(pairs) / 2 and count > 1:
        return homes
    return urljoin(homes[0], "/"), urljoin(homes[1], "/")


def _under(new_home: str, old_home: str, url: str) -> str:
    path, folder = url.partition(urljoin(url, "/"))[2], old_home.split("/", 3)[3]
    return web_url(new_home + path.removeprefix(folder))


def _readdressed(post: Post, url: str, revision: int) -> Post:
    post.image = post.image and web_url(
        post.image.replace(urljoin(post.url, "/"), urljoin(url, "/"))
    )
    post.source_id = source_ids.moved(post.source_id, post.url, url)[:ID_LENGTH]
    post.url, post.key, post.revision = url, Address.of(url).key, revision
    return post


def _merge(blog: Blog, heirs: dict[int, int]) -> None:
    """Delete posts. The heir of each takes over its pins, exclusions and other choices."""
    if not heirs:
        return
    for choice in ({"hidden": True}, {"shows_related": False}):
        chosen = Post.objects.filter(pk__in=heirs, **choice).values_list("pk", flat=True)
        Post.objects.filter(pk__in=[heirs[pk] for pk in chosen]).update(**choice)
    for rule in Rule.objects.filter(Q(post__in=heirs) | Q(other__in=heirs)).order_by("pk"):
        post, other = (heirs.get(pk, pk) for pk in (rule.post_id, rule.other_id))
        if post != other and not Rule.objects.filter(post=post, other=other).exists():
            Rule.objects.filter(pk=rule.pk).update(post=post, other=other)
    blogs.delete_posts(list(heirs))
    # A saved index learns of changes from the posts' rows, and these have none any more.
    Blog.objects.filter(pk=blog.pk).update(ranked=0)
