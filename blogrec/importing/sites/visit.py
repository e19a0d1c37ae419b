"""One visit to a blog: what it has seen, and what the last visit remembered."""

from collections.abc import Collection
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

from blogrec import limits
from blogrec.importing.formats.detection import read_document
from blogrec.importing.formats.records import Entry
from blogrec.serving.addresses import web_url
from recsite.core.fetching.fetcher import Fetcher, FetchError, Response, shown

Memo = dict[str, Any]  # What to recall of one address. It is stored as JSON.


@dataclass
class Sheet:
    """One page of a listing. If it has not changed, it has its URLs but no entries."""

    entries: list[Entry]
    urls: list[str]
    format: str
    title: str
    site_url: str
    next_url: str
    generator: str
    total: int | None
    pages: int | None

    @property
    def is_wordpress_feed(self) -> bool:
        return "wordpress" in self.generator.lower()


@dataclass
class Visit:
    fetcher: Fetcher
    known: set[str] = field(default_factory=set)  # The URLs of the stored, public posts.
    recalled: dict[str, Memo] = field(default_factory=dict)
    thorough: bool = True  # Reads every page of a feed, not only as far as there is news.

    memory: dict[str, Memo] = field(default_factory=dict)
    format: str = ""
    title: str = ""
    site_url: str = ""
    listed: set[str] = field(default_factory=set)  # All that the blog says is public.
    complete: bool = False  # `listed` is the whole blog.
    unlisted: set[str] = field(default_factory=set)  # Was in the sitemap, and no longer is.
    pages_read: int = 0
    problems: list[str] = field(default_factory=list)

    def get(self, url: str, keyed: bool = False, again: bool = False) -> Response | None:
        """A conditional request: None if the address gives what it gave last time.

        With `again`, the answer is wanted even so.
        """
        old = {} if again else self.recalled.get(url, {})
        conditions = {"If-None-Match": old.get("etag"), "If-Modified-Since": old.get("modified")}
        headers = {name: value for name, value in conditions.items() if value}
        response = self.fetcher.get(url, headers, keyed)
        if response.status == 304 and headers:
            self.memory[url] = dict(old)
            return None
        if response.status != 200:
            return response
        totals = f"{response.headers.get('x-wp-total')} {response.headers.get('x-wp-totalpages')}"
        digest = blake2b(response.body + totals.encode(), digest_size=12).hexdigest()
        unchanged = digest == old.get("digest")
        self.memory[url] = (old if unchanged else {}) | {
            "etag": response.headers.get("etag"),
            "modified": response.headers.get("last-modified"),
            "digest": digest,
        }
        return None if unchanged else response

    def sheet(self, url: str, keyed: bool = False, ends: Collection[int] = ()) -> Sheet | None:
        """A page of a listing, or None if it answers with a status that `ends` the listing."""
        old = self.recalled.get(url, {}).get("sheet")
        # A post that it lists may have been withdrawn on other grounds, which no longer hold.
        again = not old or (self.thorough and not self.known.issuperset(filter(None, old["urls"])))
        response = self.get(url, keyed, again)
        if response is None:
            sheet = Sheet([], **self.memory[url]["sheet"])
        elif response.status in ends:
            return None
        else:
            sheet = self._read_sheet(url, response.require_ok())
        if sheet.is_wordpress_feed:
            # Its validators follow the newest public post, so taking another down gives a 304.
            self.memory[url].update(etag=None, modified=None)
        self.format = self.format or sheet.format
        self.title, self.site_url = self.title or sheet.title, self.site_url or sheet.site_url
        self.listed.update(sheet.urls)
        if len(self.listed) > limits.POSTS_PER_BLOG:
            raise FetchError(f"{shown(url)} lists more than {limits.POSTS_PER_BLOG:,} posts.")
        return sheet

    def recheck(self, url: str, keyed: bool = False) -> Response | None:
        """Like `get`, but remembered under another name, so the page does not count as read."""
        name, old = f"{url}#checked", self.recalled.get(url, {})
        self.recalled.setdefault(name, {each: old.get(each) for each in ("etag", "modified")})
        return self.get(name, keyed)

    def forget_sheets_with(self, url: str) -> None:
        """Has the next visit offer a post again, because this one could not finish with it."""
        for memo in self.memory.values():
            if "sheet" in memo and url in memo["sheet"]["urls"]:
                del memo["sheet"]

    def _read_sheet(self, url: str, response: Response) -> Sheet:
        media_type = response.headers.get("content-type", "") if response.charset else ""
        listing = read_document(response.body, self.site_url, response.url, media_type)
        if listing is None:
            raise FetchError(f"{shown(url)} does not list posts.")
        entries = list(listing.entries)
        for entry in entries:
            entry.url = web_url(entry.url, listing.site_url or response.url)
        total, pages = (
            response.headers.get(name, "") for name in ("x-wp-total", "x-wp-totalpages")
        )
        next_url = listing.next_url
        facts: Memo = {
            "urls": [entry.url for entry in entries],
            "format": listing.format,
            "title": listing.title,
            "site_url": listing.site_url,
            "next_url": next_url if next_url.isdecimal() else web_url(next_url, response.url),
            "generator": listing.generator,
            "total": int(total[:9]) if total.isdecimal() else listing.total,
            "pages": int(pages[:9]) if pages.isdecimal() else None,
        }
        if not any(entry.is_scheduled for entry in entries):
            self.memory[url]["sheet"] = facts
        return Sheet(entries, **facts)
