"""Which of a built site's pages are published, by the site's own feeds, sitemaps and archive.

A generator writes drafts and hidden posts into the same folder as the rest, and only leaves them
out of its listings.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from urllib.parse import unquote, urljoin, urlsplit

from blogrec.importing.formats import sitemaps, xml
from blogrec.importing.formats.dates import with_zone
from blogrec.importing.formats.detection import read_document
from blogrec.importing.formats.pages import Page
from blogrec.importing.formats.records import Entry
from blogrec.serving.addresses import web_url
from recsite.core.errors import UserError

_SOMEWHERE = "https://site.invalid/"  # The base for addresses that a site writes without a host.
_DRAFTS = re.compile(r"(^|/)_?drafts/")


def name_of(path: str) -> str:
    """A page's path, whether it is served as a/, a.html or a/index.html."""
    return re.sub(r"(^|/)index\.html?$|\.html?$", "", path.strip("/"))


class Contents:
    """Pages are known by their `name_of`."""

    def __init__(self, pages: Iterable[str], listings: Iterable[tuple[str, bytes]]) -> None:
        """`pages` are paths, and `listings` the path and bytes of each file that may be one."""
        self._names = set(map(name_of, pages))
        self.site_url = ""
        self.in_feeds: dict[str, Entry] = {}
        self._standing: set[str] = set()
        self._in_sitemaps: set[str] = set()
        self._in_archive: set[str] = set()
        self._fullest_feed: list[Entry] = []
        for path, data in listings:
            with suppress(UserError):
                self._read_listing(data)
            # Hugo gives each section and tag a feed beside its page, and lists tags in feeds too.
            if path.endswith("/index.xml"):
                self._standing.add(path.removesuffix("/index.xml"))
        for name in self._standing:
            self.in_feeds.pop(name, None)

    def read_archive(self, page: Page, path: str) -> None:
        for link in page.soup.select("a[href]:not(nav a)"):
            with suppress(ValueError):
                self._in_archive.add(self._locate(urljoin(_SOMEWHERE + path, str(link["href"]))))

    def reasons_to_leave_out(self, found: Mapping[str, Entry]) -> dict[str, str]:
        """For each of the pages that look like posts but are not published as one, why."""
        dated = {name for name, entry in found.items() if entry.date and not _DRAFTS.search(name)}
        # An archive page that leads to years or to further pages does not list everything.
        has_all = self.in_feeds.keys() <= self._in_archive
        is_whole = has_all and len(dated & self._in_archive) > len(dated) / 2
        dates = [with_zone(item.date) for item in self._fullest_feed if item.date]
        reach = min(dates, default=None)
        reasons = {name: self._reason(name, found[name], reach, is_whole) for name in found}
        return {name: reason for name, reason in reasons.items() if reason}

    def _reason(self, name: str, entry: Entry, reach: datetime | None, is_whole: bool) -> str:
        """A feed may hold only the latest posts, so it says nothing of those before its `reach`."""
        if name in self.in_feeds:
            return ""
        if _DRAFTS.search(name):
            return "draft"
        if name in self._standing:
            return "standing page"
        if self._in_sitemaps:
            return "" if name in self._in_sitemaps else "not in the site's sitemap"
        if is_whole and name in self._in_archive:
            return ""
        if reach and (not entry.date or with_zone(entry.date) > reach):
            return "not in the site's feed"
        return "not in the site's archive" if is_whole else ""

    def _read_listing(self, data: bytes) -> None:
        if xml.root_name(data) in sitemaps.ROOTS:
            listed = sitemaps.read_sitemap(data, _SOMEWHERE).pages
            self._in_sitemaps |= set(map(self._locate, listed)) - {""}
            return
        feed = read_document(data, url=_SOMEWHERE)
        if feed is None or not feed.format.lower().endswith("feed"):
            return
        items = {self._locate(item.url): item for item in feed.entries if "#" not in item.url}
        items.pop("", None)
        posts = {name: item for name, item in items.items() if not item.withheld}
        self._standing |= items.keys() - posts.keys()
        self.in_feeds |= posts
        if len(posts) > len(self._fullest_feed):
            self._fullest_feed = list(posts.values())
            is_stated = web_url(feed.site_url) and not feed.site_url.startswith(_SOMEWHERE)
            self.site_url = feed.site_url if is_stated else ""

    def _locate(self, url: str) -> str:
        """The page at an address, on a site that may be served from a folder. Or else ""."""
        steps = name_of(unquote(urlsplit(url).path)).split("/")
        tails = ("/".join(steps[first:]) for first in range(len(steps)))
        return next((name for name in tails if name in self._names), "")
