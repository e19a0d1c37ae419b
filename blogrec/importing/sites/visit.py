"""One visit to a blog: what it has seen, and what the last visit remembered."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any
from urllib.parse import urljoin

from blogrec import limits
from blogrec.importing.formats.detection import read_document
from blogrec.importing.formats.pages import Page
from blogrec.importing.formats.records import Entry
from blogrec.serving.addresses import link_url, off_localhost, same_place, web_url
from recsite.core.fetching.errors import FetchError, shown
from recsite.core.fetching.fetcher import Fetcher, Response

Memo = dict[str, Any]  # What to recall of one address. It is stored as JSON.


class TurnOverError(Exception):
    """The visit stops so that another blog can be fetched, and goes on from here later."""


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
    known: set[str] = field(default_factory=set)  # The URLs of the public posts, before the visit.
    recalled: dict[str, Memo] = field(default_factory=dict)
    thorough: bool = True  # Reads every page of a feed, not only as far as there is news.
    finished: dict[str, Memo] = field(default_factory=dict)  # By its earlier turns.
    should_give_way: Callable[[], bool] = lambda: False

    memory: dict[str, Memo] = field(default_factory=dict)
    format: str = ""
    title: str = ""
    site_url: str = ""
    defaults: dict[str, str] = field(default_factory=dict)  # The home page's `site_defaults`.
    listed: set[str] = field(default_factory=set)  # All that the blog says is public.
    complete: bool = False  # `listed` is the whole blog.
    unlisted: set[str] = field(default_factory=set)  # Was in the sitemap, and no longer is.
    working: set[str] = field(default_factory=set)  # Posts' pages that answered, in their place.
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    keeps_turn: bool = False  # It holds pages that it cannot judge until it has seen more.

    _open_sheet: str = ""  # The one whose entries are being gone through.
    _has_advanced: bool = False  # A turn must get something done, or the visit would never end.

    def get(
        self, url: str, keyed: bool = False, again: bool = False, is_page: bool = False
    ) -> Response | None:
        """A conditional request: None if the address gives what it gave last time.

        With `again`, the answer is wanted even so.
        """
        if url in self.finished:
            self.memory[url] = self.finished[url]
            return None
        if self._has_advanced and not self.keeps_turn and self.should_give_way():
            raise TurnOverError
        old = {} if again else self.recalled.get(url, {})
        conditions = {"If-None-Match": old.get("etag"), "If-Modified-Since": old.get("modified")}
        headers = {name: value for name, value in conditions.items() if value}
        response = self.fetcher.get(url, headers, keyed)
        if is_page and not same_place(response.url, url):
            # What was remembered is of the page that used to be here, and not of where it leads.
            return self.fetcher.get(url, keyed=keyed) if response.status == 304 else response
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

    def get_page(self, url: str, again: bool = False) -> Response | None:
        """Like `get`, for a post's own page."""
        response = self.get(url, again=again, is_page=True)
        if response is None or (response.status == 200 and same_place(response.url, url)):
            self.working.add(url)
            self._has_advanced |= url not in self.finished
        return response

    def check_page(self, url: str) -> Response | None:
        """Like `get_page`, but remembered under another name, so that it does not count as read."""
        if not (old := self.recalled.get(url, {})).get("no_post"):
            validators = {name: old.get(name) for name in ("etag", "modified", "republished")}
            self.recalled.setdefault(as_checked(url), validators)
        return self.get_page(as_checked(url))

    def has_read_post(self, url: str) -> bool:
        return url in self.working and self.memory.get(url, {}).get("no_post") is False

    def pages_work(self) -> bool:
        """A site where even the posts that it lists are missing, or lead away, is only broken."""
        for url in [] if self.working else sorted(self.listed - {""})[:3]:
            try:
                response = self.fetcher.get(url)
            except FetchError:
                break
            if response.status == 200 and same_place(response.url, url):
                self.working.add(url)
                break
        return bool(self.working)

    def sheet(self, url: str, keyed: bool = False, ends: Collection[int] = ()) -> Sheet | None:
        """A page of a listing, or None if it answers with a status that `ends` the listing."""
        self.close_sheet()
        if "sheet" not in self.finished.get(url, {}):
            self.finished.pop(url, None)
        old = self.recalled.get(url, {}).get("sheet")
        # A post that it lists may have been withdrawn on other grounds, which no longer hold.
        again = not old or (self.thorough and not self.known.issuperset(filter(None, old["urls"])))
        response = self.get(url, keyed, again)
        if response is None:
            sheet = Sheet([], **self.memory[url]["sheet"])
        elif response.status in ends:
            return None
        else:
            sheet, self._open_sheet = self._read_sheet(url, response.require_ok()), url
        if sheet.is_wordpress_feed:
            # Its validators follow the newest public post, so taking another down gives a 304.
            self.memory[url].update(etag=None, modified=None)
        self.format = self.format or sheet.format
        self.title, self.site_url = self.title or sheet.title, self.site_url or sheet.site_url
        self.listed.update(sheet.urls)
        if len(self.listed) > limits.POSTS_PER_BLOG:
            raise FetchError(f"{shown(url)} lists more than {limits.POSTS_PER_BLOG:,} posts.")
        return sheet

    def close_sheet(self) -> None:
        """All of the last sheet's entries have been dealt with."""
        self._has_advanced |= "sheet" in self.memory.get(self._open_sheet, {})
        self._open_sheet = ""

    def finished_so_far(self) -> dict[str, Memo]:
        """What the visit's next turn need not fetch again."""
        done = self.finished | self.memory
        return {url: memo for url, memo in done.items() if url != self._open_sheet}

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
        entries, origin = list(listing.entries), urljoin(response.url, "/")
        for entry in entries:
            entry.url = link_url(entry.url, listing.site_url or response.url)
            entry.leave_localhost(origin)
        total, pages = (
            response.headers.get(name, "") for name in ("x-wp-total", "x-wp-totalpages")
        )
        next_url = listing.next_url
        facts: Memo = {
            "urls": [entry.url for entry in entries],
            "format": listing.format,
            "title": listing.title,
            "site_url": off_localhost(listing.site_url, origin),
            "next_url": next_url if next_url.isdecimal() else web_url(next_url, response.url),
            "generator": listing.generator,
            "total": int(total[:9]) if total.isdecimal() else listing.total,
            "pages": int(pages[:9]) if pages.isdecimal() else None,
        }
        if not any(entry.is_scheduled for entry in entries):
            self.memory[url]["sheet"] = facts
        return Sheet(entries, **facts)


def as_checked(url: str) -> str:
    return f"{url.partition('#')[0]}#checked"


def read_page(response: Response) -> Page:
    is_html = "html" in response.headers.get("content-type", "html")
    body = response.body[: limits.PAGE_BYTES] if is_html else b""
    return Page(body, response.url, response.charset)
