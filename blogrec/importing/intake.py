"""Storing what a source gives, whatever the source."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import islice

from django.db.models import Q

from blogrec import limits
from blogrec.constants import BLOGS
from blogrec.importing import matching
from blogrec.importing.cleaning import digest_of, locale_of, make_post, offset_of, one_line
from blogrec.importing.formats.records import NEEDS_SITE_URL, Entry
from blogrec.models import Blog, Content, Post
from blogrec.operations import blogs, moves, posts
from blogrec.serving import source_ids
from blogrec.serving.addresses import Address, blog_hosts, link_url, web_url
from recsite.core.errors import TooLargeError
from recsite.core.importing.reports import ImportReport
from recsite.core.limits import ID_LENGTH, URL_LENGTH
from recsite.core.progress import Progress
from recsite.core.snapshots.backlog import BulkWrite

POSTS_PER_TRANSACTION = 250
# Pages come slowly, and an interruption should lose few of them.
SECONDS_PER_BATCH = 3
SENT, FETCHED = "posts route", "address"  # Origins.
STAYS_WITHDRAWN = "already withdrawn"  # A reason to skip a post.
_REWRITTEN = (
    *("url", "key", "title", "date", "utc_offset", "image", "tags", "language", "locale"),
    *("origin", "source_id", "digest", "is_excerpt", "revision", "withdrawn", "withdrawn_at"),
)


class Intake:
    """One import into one blog. The blog is created with the first post that is understood."""

    def __init__(
        self, name: str, site_url: str = "", progress: Progress | None = None, dry_run: bool = False
    ) -> None:
        self.name, self.site_url, self.dry_run = name, site_url, dry_run
        self._write = BulkWrite(BLOGS, progress)
        self.blog = Blog.objects.filter(public_id=name).first()
        self.report = ImportReport()
        self.public_urls: set[str] = set()
        self.withheld = 0
        self._omitted: dict[int, str] = {}
        self.skipped = Counter[str]()
        # Whether the source, in calling a withdrawn post public, knows better.
        self.may_restore: Callable[[Post], bool] = lambda post: True

    def take(self, entries: Iterable[Entry], origin: str, file: str) -> None:
        """If `entries` fails part of the way, what came before is stored."""
        stream = enumerate(entries, 1)
        while True:
            batch, count, due = [], 0, time.monotonic() + SECONDS_PER_BATCH
            try:
                for count, entry in islice(stream, POSTS_PER_TRANSACTION):
                    if self._accept(entry, file, entry.line or count):
                        batch.append(entry)
                    if time.monotonic() > due:
                        break
            finally:
                self._store(batch, origin)
            if not count:
                return

    def skip(self, reason: str, count: int = 1) -> None:
        self.skipped[reason] += count
        self.report.skip(reason, count)

    def withdraw(self, ids: Collection[int], reason: str) -> None:
        if self.blog:
            count = len(ids) if self.dry_run else posts.withdraw(self.blog, ids, reason)
            self._count("withdrawn", count)

    def relocate(self, addresses: Mapping[int, str]) -> None:
        if self.blog and not self.dry_run:
            moves.relocate(self.blog, addresses)
        self._count("moved", len(addresses))

    def move_site(self, move: moves.SiteMove) -> None:
        if self.blog and not self.dry_run:
            self.blog = moves.move_site(self.blog, move)
        self.report.facts["new address"] = move.new_home
        self._count("moved", len(move.addresses))

    def withdraw_where(self, is_gone: Callable[[str, str], bool], reason: str) -> None:
        """`is_gone` takes a stored post's URL and origin."""
        if self.blog:
            stored = self.blog.public_posts.values_list("pk", "url", "origin")
            self.withdraw([post for post, url, origin in stored if is_gone(url, origin)], reason)

    def finish(self, title: str = "", site_url: str = "") -> Blog:
        """Give the blog a title and a home page, if it has none."""
        if self.dry_run:
            return self.blog or Blog(public_id=self.name)
        self.blog = blog = self.blog or blogs.describe(self.name, {})
        blogs.note_omissions(blog, self._omitted)
        found = {"title": one_line(title), "site_url": web_url(self.site_url or site_url)}
        if missing := {
            name: each for name, each in found.items() if each and not getattr(blog, name)
        }:
            self.blog = blogs.describe(self.name, missing)
        return self.blog

    def _accept(self, entry: Entry, file: str, line: int) -> bool:
        written = entry.url
        entry.url = link_url(written, self.site_url)
        entry.leave_localhost(self.site_url)
        entry.source_id = one_line(entry.source_id)[:ID_LENGTH]
        entry.withheld = one_line(entry.withheld) or ("scheduled" if entry.is_scheduled else "")
        if entry.withheld:
            self.skip(entry.withheld)
            self.withheld += 1
            if entry.url:
                self._omitted[Address.of(entry.url).key] = entry.withheld
            return True
        if entry.problem or not entry.url:
            cause = f"url {written[:80]!r} is not a full http(s) address" if written else "no url"
            if written and not self.site_url and ":" not in written:
                cause += f": {NEEDS_SITE_URL}"
            self.report.reject(file, line, entry.problem or cause)
            return False
        return True

    def _store(self, entries: list[Entry], origin: str) -> None:
        public = {entry.url: entry for entry in entries if not entry.withheld}
        if repeats := sum(not entry.withheld for entry in entries) - len(public):
            self.skip("repeated address", repeats)
        if public:
            self.public_urls.update(public)
            self._publish(list(public.values()), origin)
        withheld = [entry for entry in entries if entry.withheld]
        stored = self._stored_like(withheld)
        for entry in withheld:
            if gone := [
                post.pk for post in stored if not post.withdrawn and matching.names(entry, post)
            ]:
                self.withdraw(gone, entry.withheld)

    def _rehearse(self, entries: list[Entry]) -> None:
        """What `_publish` would report."""
        stored: dict[str, Post] = {}
        if blog := self.blog:
            entries, stored = self._match(entries, blog_hosts(blog.site_url, blog.aliases))
        news = sum(_is_news(each, digest_of(each), stored.get(each.url)) for each in entries)
        self.report.stored += news
        self.report.unchanged += len(entries) - news

    def _publish(self, entries: list[Entry], origin: str) -> None:
        if self.dry_run:
            self._rehearse(entries)
            return
        blog = self.blog = self.blog or blogs.describe(self.name, {})
        digests = {entry.url: digest_of(entry) for entry in entries}
        hosts = blog_hosts(blog.site_url, blog.aliases)
        entries, stored = self._match(entries, hosts)
        news = [each for each in entries if _is_news(each, digests[each.url], stored.get(each.url))]
        self.report.unchanged += len(entries) - len(news)
        if not news:
            return
        ready = {each.url: make_post(blog, each, digests[each.url], origin, hosts) for each in news}
        with blogs.revising(blog, self._write) as written:
            revision = written.position
            # Some may have been stored or withdrawn since we looked.
            news, stored = self._match(news, hosts)
            made = [ready[entry.url] for entry in news]
            for post, _ in made:
                post.revision = revision
                if known := stored.get(post.url):
                    post.pk, post.source_id = (
                        known.pk,
                        source_ids.surer(post.source_id, known.source_id),
                    )
            moving = {known.pk for known in stored.values()}
            moved = {url for url, known in stored.items() if known.url != url}
            wanted = moved | {post.url for post, _ in made if not post.pk}
            _vacate(list(blog.post_set.filter(url__in=wanted)), moving, revision)
            Post.objects.bulk_create(
                [post for post, _ in made],
                update_conflicts=True,
                unique_fields=["id"],
                update_fields=_REWRITTEN,
            )
            Content.objects.filter(post__in=[post.pk for post in stored.values()]).delete()
            Content.objects.bulk_create(
                Content(post=post, text=body.text, code=body.code, links=body.links)
                for post, body in made
            )
            if len(self.public_urls) > limits.POSTS_PER_BLOG:
                raise TooLargeError(f"A blog can have {limits.POSTS_PER_BLOG:,} posts.")
            # `revising` has named the blog in the log, and each post carries its own revision.
            self._write.wrote(written, len(news), "blogs", ())
        self.report.stored += len(news)
        self._count("moved", len(moved))

    def _stored_like(self, entries: list[Entry]) -> list[Post]:
        if not self.blog or not entries:
            return []
        keys = [Address.of(entry.url).key for entry in entries]
        ids = [entry.source_id for entry in entries if entry.source_id]
        # Two queries, since SQLite would use neither index for one with OR.
        found = (
            self.blog.post_set.filter(each) for each in (Q(key__in=keys), Q(source_id__in=ids))
        )
        return list({post.pk: post for some in found for post in some}.values())

    def _match(self, entries: list[Entry], hosts: set[str]) -> tuple[list[Entry], dict[str, Post]]:
        """The entries that may be stored, and by URL the post that is there or has moved there."""
        stored = self._stored_like(entries)
        if kept_out := [post for post in stored if post.withdrawn and not self.may_restore(post)]:
            allowed = [
                entry for entry in entries if not matching.is_among(entry, kept_out, stored, hosts)
            ]
            if len(allowed) < len(entries):
                self.skip(STAYS_WITHDRAWN, len(entries) - len(allowed))
            entries = allowed
        return entries, matching.match(entries, stored, self.public_urls)

    def _count(self, fact: str, count: int) -> None:
        if count:
            self.report.facts[fact] = self.report.facts.get(fact, 0) + count


def _is_news(entry: Entry, digest: str, post: Post | None) -> bool:
    if post is None or post.withdrawn or post.url != entry.url:
        return True
    if entry.is_excerpt and not post.is_excerpt and not entry.members_only:
        return False  # Storing it would lose text.
    return (
        post.digest != digest
        or source_ids.surer(entry.source_id, post.source_id) != post.source_id
        or offset_of(entry) not in (0, post.utc_offset)
        or locale_of(entry) not in ("", post.locale)
    )


def _vacate(posts_there: list[Post], moving: set[int], revision: int) -> None:
    """Free addresses that other posts are taking. One with nowhere to go is withdrawn."""
    for post in posts_there:
        parked = f"{post.url[: URL_LENGTH - 30]}#replaced-{post.pk}"
        Post.objects.filter(pk=post.pk).update(url=parked)
    gone = [post.pk for post in posts_there if post.pk not in moving]
    posts.erase(gone, "another post has taken its address", revision)
