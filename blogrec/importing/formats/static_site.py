"""The folder of HTML that Hugo, Jekyll, Pelican and their kind build."""

import re
from collections import Counter
from collections.abc import Iterable
from urllib.parse import quote

from blogrec.importing.formats.articles import read_article, site_defaults
from blogrec.importing.formats.pages import Page
from blogrec.importing.formats.records import BUILT_SITE, NEEDS_SITE_URL, Entry, Listing
from blogrec.importing.formats.site_contents import Contents, name_of
from blogrec.serving.addresses import Address, host_of, web_url
from blogrec.serving.paths import could_be_post, undated_are_posts
from recsite.core.errors import UserError

_ARCHIVE = re.compile(r"(.*/)?archives?")


def read_pages(files: Iterable[tuple[str, bytes]], contents: Contents, site_url: str) -> Listing:
    """`files` has each page's path within the site and its bytes, with the home page first."""
    listing = Listing(BUILT_SITE, [], site_url=site_url, complete=True)
    found: dict[str, Entry] = {}
    defaults: dict[str, str] = {}
    for path, data in files:
        name, within = name_of(path), quote(path.removesuffix("index.html"))
        page = Page(data, f"{(site_url or contents.site_url).rstrip('/')}/{within}")
        if not name:
            listing.title, defaults = page.name, site_defaults(page)
        if _ARCHIVE.fullmatch(name):
            contents.read_archive(page, path)
        if page.forwards_to and web_url(page.url):
            listing.forwarded[page.url] = page.forwards_to
        is_listed = name in contents.in_feeds and not page.forwards_to
        if is_listed or (could_be_post(f"//site/{within}") and page.is_post()):
            page.url = _address(page, site_url)
            found[name] = read_article(page, defaults)
        else:
            listing.others["other page"] += 1
    listing.entries = _published(found, contents, listing.others)
    if lost := next((entry.url for entry in listing.entries if not web_url(entry.url)), None):
        raise UserError(f"The page {lost} has no canonical link: {NEEDS_SITE_URL}.")
    return listing


def _published(found: dict[str, Entry], contents: Contents, others: Counter[str]) -> list[Entry]:
    """The pages that are posts. The rest are counted in `others`."""
    for name, entry in found.items():
        if item := contents.in_feeds.get(name):
            entry.date, entry.tags = entry.date or item.date, item.tags or entry.tags
            entry.source_id = entry.source_id or item.source_id
    reasons = contents.reasons_to_leave_out(found)
    others.update(reasons.values())
    kept = {name: entry for name, entry in found.items() if name not in reasons}
    undated = {name for name, entry in kept.items() if not entry.date} - contents.in_feeds.keys()
    if not undated_are_posts(len(kept) - len(undated), len(undated)):
        others.update(["page without a date"] * len(undated))
        kept = {name: entry for name, entry in kept.items() if name not in undated}
    return list({Address.of(entry.url).page: entry for entry in kept.values()}.values())


def _address(page: Page, site_url: str) -> str:
    """The canonical link, unless it names another site or a theme sets it to the home page."""
    canonical = page.canonical if could_be_post(page.canonical) else ""
    is_known = site_url or web_url(page.url)
    return (
        canonical
        if canonical and (not is_known or host_of(canonical) == host_of(page.url))
        else page.url
    )
