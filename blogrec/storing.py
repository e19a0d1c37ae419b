"""Storing what a source gives, whatever the source."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from datetime import UTC
from hashlib import blake2b
from itertools import islice

from django.db.models import Q
from django.utils.text import Truncator

from blogrec import blogs, posts
from blogrec.addresses import Address, blog_hosts, web_url
from blogrec.formats.markup import Body, read_body
from blogrec.formats.records import Entry
from blogrec.models import Blog, Content, Post
from recsite.core import database, limits
from recsite.core.errors import TooLargeError
from recsite.core.reports import ImportReport

STORED_AT_ONCE = 250
SENT = "posts route"  # An origin.
_DEFAULT_TAGS = ("", "uncategorized", "uncategorised")
_REWRITTEN = (
    *("url", "key", "title", "date", "image", "tags", "language"),
    *("origin", "source_id", "digest", "is_excerpt", "revision", "withdrawn"),
)


class Intake:
    """One import into one blog. The blog is created with the first post that is understood."""

    def __init__(self, name: str, site_url: str = "") -> None:
        self.name, self.site_url = name, site_url
        self.blog = Blog.objects.filter(public_id=name).first()
        self.report = ImportReport()
        self.public_urls: set[str] = set()
        self.withheld = 0
        self._skipped = Counter[str]()

    def take(
        self, entries: Iterable[Entry], origin: str, file: str, at_once: int = STORED_AT_ONCE
    ) -> None:
        """If `entries` fails part of the way, what came before is stored."""
        stream = enumerate(entries, 1)
        while True:
            batch, count = [], 0
            try:
                for count, entry in islice(stream, at_once):
                    if self._accept(entry, file, entry.line or count):
                        batch.append(entry)
            finally:
                self._store(batch, origin)
            if not count:
                return

    def skip(self, reason: str, count: int = 1) -> None:
        self._skipped[reason] += count
        self.report.skipped += count
        self.report.facts["left out"] = dict(self._skipped)

    def withdraw_where(self, is_gone: Callable[[str, str], bool], reason: str) -> None:
        """`is_gone` takes a stored post's URL and origin."""
        if self.blog:
            stored = self.blog.public_posts.values_list("pk", "url", "origin")
            self._withdraw([post for post, url, origin in stored if is_gone(url, origin)], reason)

    def finish(self, title: str = "", site_url: str = "") -> Blog:
        """Give the blog a title and a home page, if it has none."""
        self.blog = blog = self.blog or blogs.describe(self.name, {})
        found = {"title": _line(title), "site_url": web_url(self.site_url or site_url)}
        if missing := {
            name: each for name, each in found.items() if each and not getattr(blog, name)
        }:
            self.blog = blogs.describe(self.name, missing)
        return self.blog

    def _accept(self, entry: Entry, file: str, line: int) -> bool:
        written = entry.url
        entry.url = web_url(written, self.site_url)
        entry.source_id = _line(entry.source_id)[: limits.ID_LENGTH]
        entry.withheld = _line(entry.withheld) or ("scheduled" if entry.is_scheduled else "")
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

    def _publish(self, entries: list[Entry], origin: str) -> None:
        blog = self.blog = self.blog or blogs.describe(self.name, {})
        digests = {entry.url: _digest(entry) for entry in entries}
        stored = self._match(entries)
        news = [each for each in entries if _is_news(each, digests[each.url], stored.get(each.url))]
        self.report.unchanged += len(entries) - len(news)
        if not news:
            return
        hosts = blog_hosts(blog.site_url, blog.aliases)
        made = [_make(blog, entry, digests[entry.url], origin, hosts) for entry in news]
        with blogs.revising(blog) as revision:
            # Another import may have stored some since we looked.
            stored = self._match(news)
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
        database.let_writers_pass()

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

    def _match(self, entries: list[Entry]) -> dict[str, Post]:
        """The stored post for each URL: the one there, or else one that has moved there."""
        stored = self._stored_like(entries)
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
        return matched

    def _withdraw(self, ids: list[int], reason: str) -> None:
        if self.blog and (count := posts.withdraw(self.blog, ids, reason)):
            self.report.facts["withdrawn"] = self.report.facts.get("withdrawn", 0) + count


def _names(withheld: Entry, post: Post) -> bool:
    """A deleted post and a live one can have had the same address, so ids decide if they can."""
    if withheld.source_id and post.source_id:
        return withheld.source_id == post.source_id
    return bool(withheld.url) and Address.of(withheld.url) == Address.of(post.url)


def _has_moved(post: Post, entry: Entry) -> bool:
    if entry.source_id and post.source_id:
        return entry.source_id == post.source_id
    return post.title == _line(entry.title) and Address.of(post.url) == Address.of(entry.url)


def _is_news(entry: Entry, digest: str, post: Post | None) -> bool:
    if post is None or post.withdrawn or post.url != entry.url:
        return True
    would_lose_text = entry.is_excerpt and not post.is_excerpt and not entry.members_only
    return post.digest != digest and not would_lose_text


def _digest(entry: Entry) -> str:
    date = entry.date and entry.date.replace(tzinfo=entry.date.tzinfo or UTC).timestamp()
    details = (entry.title, date, list(entry.tags), entry.image, entry.language, entry.members_only)
    content = f"{entry.url} {details!r} {entry.html} {entry.text}"
    return blake2b(content.encode(errors="replace"), digest_size=16).hexdigest()


def _make(blog: Blog, entry: Entry, digest: str, origin: str, hosts: set[str]) -> tuple[Post, Body]:
    address = Address.of(entry.url)
    body = (
        read_body(entry.html[: limits.PAGE_BYTES]) if entry.html else Body(entry.text, "", [], "")
    )
    if entry.members_only:
        body = Body("", "", [], "")
    ours = re.compile("|".join(map(re.escape, [address.host, *hosts])))
    links = [
        (_text(href[: limits.URL_LENGTH]), _text(words[: limits.TITLE_LENGTH]))
        for href, words in body.links
        if not href.startswith("#") and ("//" not in href or ours.search(href))
    ]
    body = Body(_text(body.text), _text(body.code), links[: limits.LINKS_PER_POST], body.image)
    tags = dict.fromkeys(
        tag for each in entry.tags if (tag := _line(each)).lower() not in _DEFAULT_TAGS
    )
    post = Post(
        blog=blog,
        url=entry.url,
        key=address.key,
        title=_line(entry.title) or Truncator(_line(body.text)).chars(80),
        date=entry.date and entry.date.replace(tzinfo=entry.date.tzinfo or UTC),
        image=web_url(entry.image or body.image, entry.url),
        tags=list(tags)[: limits.TAGS_PER_POST],
        language=_language(entry.language),
        origin=origin,
        source_id=entry.source_id,
        digest=digest,
        is_excerpt=entry.is_excerpt,
    )
    return post, body


def _language(stated: str) -> str:
    """Regions do not count, except that Chinese has two scripts."""
    language, *rest = re.split("[-_]", _line(stated).lower())
    if language == "zh" and {"hant", "tw", "hk", "mo"} & set(rest):
        return "zh-hant"
    return "no" if language in ("nb", "nn") else language[:12]


def _text(text: str) -> str:
    """Without NULs and broken characters, which a database cannot hold."""
    text = text[: limits.POST_CHARACTERS].replace("\0", "")
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text.encode(errors="ignore").decode())


def _line(text: str) -> str:
    return " ".join(_text(text[: 4 * limits.TITLE_LENGTH]).split())[: limits.TITLE_LENGTH]
