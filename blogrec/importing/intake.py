"""Storing what a source gives, whatever the source."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice

from django.db.models import Q

from blogrec import limits
from blogrec.importing.cleaning import digest_of, make_post, one_line
from blogrec.importing.formats.records import Entry
from blogrec.models import Blog, Content, Post
from blogrec.operations import blogs, posts
from blogrec.serving.addresses import Address, best_match, blog_hosts, web_url
from recsite.core import db
from recsite.core.errors import TooLargeError
from recsite.core.importing.reports import ImportReport
from recsite.core.limits import ID_LENGTH

POSTS_PER_TRANSACTION = 250
SENT = "posts route"  # An origin.
STAYS_WITHDRAWN = "already withdrawn"  # A reason to skip a post.
_REWRITTEN = (
    *("url", "key", "title", "date", "image", "tags", "language"),
    *("origin", "source_id", "digest", "is_excerpt", "revision", "withdrawn", "withdrawn_at"),
)


class Intake:
    """One import into one blog. The blog is created with the first post that is understood."""

    def __init__(self, name: str, site_url: str = "", dry_run: bool = False) -> None:
        self.name, self.site_url, self.dry_run = name, site_url, dry_run
        self.blog = Blog.objects.filter(public_id=name).first()
        self.report = ImportReport()
        self.public_urls: set[str] = set()
        self.withheld = 0
        self.skipped = Counter[str]()
        # Whether the source, in calling a withdrawn post public, knows better.
        self.may_restore: Callable[[Post], bool] = lambda post: True

    def take(
        self,
        entries: Iterable[Entry],
        origin: str,
        file: str,
        batch_size: int = POSTS_PER_TRANSACTION,
    ) -> None:
        """If `entries` fails part of the way, what came before is stored."""
        stream = enumerate(entries, 1)
        while True:
            batch, count = [], 0
            try:
                for count, entry in islice(stream, batch_size):
                    if self._accept(entry, file, entry.line or count):
                        batch.append(entry)
            finally:
                self._store(batch, origin)
            if not count:
                return

    def skip(self, reason: str, count: int = 1) -> None:
        self.skipped[reason] += count
        self.report.skip(reason, count)

    def withdraw_where(self, is_gone: Callable[[str, str], bool], reason: str) -> None:
        """`is_gone` takes a stored post's URL and origin."""
        if self.blog:
            stored = self.blog.public_posts.values_list("pk", "url", "origin")
            self._withdraw([post for post, url, origin in stored if is_gone(url, origin)], reason)

    def finish(self, title: str = "", site_url: str = "") -> Blog:
        """Give the blog a title and a home page, if it has none."""
        if self.dry_run:
            return self.blog or Blog(public_id=self.name)
        self.blog = blog = self.blog or blogs.describe(self.name, {})
        found = {"title": one_line(title), "site_url": web_url(self.site_url or site_url)}
        if missing := {
            name: each for name, each in found.items() if each and not getattr(blog, name)
        }:
            self.blog = blogs.describe(self.name, missing)
        return self.blog

    def _accept(self, entry: Entry, file: str, line: int) -> bool:
        written = entry.url
        entry.url = web_url(written, self.site_url)
        entry.source_id = one_line(entry.source_id)[:ID_LENGTH]
        entry.withheld = one_line(entry.withheld) or ("scheduled" if entry.is_scheduled else "")
        if entry.withheld:
            self.skip(entry.withheld)
            self.withheld += 1
            return True
        if entry.problem or not entry.url:
            cause = f"url {written[:80]!r} is not a full http(s) address" if written else "no url"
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
            if gone := [post.pk for post in stored if not post.withdrawn and _names(entry, post)]:
                self._withdraw(gone, entry.withheld)

    def _count(self, entries: list[Entry]) -> None:
        """What `_publish` would report."""
        stored: dict[str, Post] = {}
        if blog := self.blog:
            entries, stored = self._match(entries, blog_hosts(blog.site_url, blog.aliases))
        news = sum(_is_news(each, digest_of(each), stored.get(each.url)) for each in entries)
        self.report.stored += news
        self.report.unchanged += len(entries) - news

    def _publish(self, entries: list[Entry], origin: str) -> None:
        if self.dry_run:
            self._count(entries)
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
        with blogs.revising(blog) as revision:
            # Some may have been stored or withdrawn since we looked.
            news, stored = self._match(news, hosts)
            made = [ready[entry.url] for entry in news]
            for post, _ in made:
                post.revision = revision
                if known := stored.get(post.url):
                    post.pk, post.source_id = known.pk, post.source_id or known.source_id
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
        self.report.stored += len(news)
        db.let_writers_pass()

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
            allowed = [entry for entry in entries if not _is_among(entry, kept_out, stored, hosts)]
            if len(allowed) < len(entries):
                self.skip(STAYS_WITHDRAWN, len(entries) - len(allowed))
            entries = allowed
        by_url = {post.url: post for post in stored}
        matched = {entry.url: by_url[entry.url] for entry in entries if entry.url in by_url}
        free = [post for post in stored if post.url not in self.public_urls]
        for entry in entries:
            if entry.url not in matched:
                for post in free:
                    if _has_moved(post, entry):
                        matched[entry.url] = post
                        free.remove(post)
                        break
        return entries, matched

    def _withdraw(self, ids: list[int], reason: str) -> None:
        count = len(ids)
        if self.blog and not self.dry_run:
            count = posts.withdraw(self.blog, ids, reason)
        if count:
            self.report.facts["withdrawn"] = self.report.facts.get("withdrawn", 0) + count


def _names(withheld: Entry, post: Post) -> bool:
    """A deleted post and a live one can have had the same address, so ids decide if they can."""
    if withheld.source_id and post.source_id:
        return withheld.source_id == post.source_id
    return bool(withheld.url) and Address.of(withheld.url) == Address.of(post.url)


def _is_among(entry: Entry, some: list[Post], stored: list[Post], hosts: set[str]) -> bool:
    """Whether it has the id of one of `some`, or its address means one of them to a reader."""
    key = Address.of(entry.url).key
    meant = best_match(entry.url, (post.url for post in stored if post.key == key), hosts)
    return any(
        post.url == meant or (entry.source_id and post.source_id == entry.source_id)
        for post in some
    )


def _has_moved(post: Post, entry: Entry) -> bool:
    if entry.source_id and post.source_id:
        return entry.source_id == post.source_id
    is_same = bool(post.withdrawn) or post.title == one_line(entry.title)
    return is_same and Address.of(post.url) == Address.of(entry.url)


def _is_news(entry: Entry, digest: str, post: Post | None) -> bool:
    if post is None or post.withdrawn or post.url != entry.url:
        return True
    would_lose_text = entry.is_excerpt and not post.is_excerpt and not entry.members_only
    return post.digest != digest and not would_lose_text
