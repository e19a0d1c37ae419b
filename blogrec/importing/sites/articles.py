"""Reads posts from their own pages: to fill out excerpts, and where a sitemap has more."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from urllib.parse import urljoin

from blogrec import limits
from blogrec.importing.formats.markup import read_body
from blogrec.importing.formats.pages import Page, could_be_post, undated_are_posts
from blogrec.importing.formats.records import Entry
from blogrec.importing.formats.sitemaps import read_sitemap
from blogrec.importing.sites.visit import Visit
from blogrec.serving.addresses import Address, host_of
from recsite.core.errors import UserError
from recsite.core.fetching.fetcher import (
    FetchError,
    RefusedError,
    Response,
    SignInError,
    SlowDownError,
    shown,
)

GONE = (404, 410)
_LISTS_NO_POSTS = re.compile(
    r"(^|[-_])(pages|posts-page|tags?|authors?|users|taxonomies|category|attachment)[-_.]|^page-"
)


def fill_out(visit: Visit, entry: Entry) -> Entry | None:
    """The entry with its page's text, or None if what is stored is better than the excerpt."""
    address = Address.of(entry.url)
    is_ours = address.host == host_of(visit.site_url) and not address.fragment
    if not entry.is_excerpt or entry.withheld or entry.members_only or not is_ours:
        return entry
    is_known = entry.url in visit.known
    try:
        response = visit.get(entry.url, again=not is_known)
        if response is None:
            visit.pages_read += 1
            return None
        if response.status == 410 or (response.status == 404 and visit.pages_read):
            return replace(entry, withheld="gone")
        full = _page(visit, response.require_ok()).entry()
    except FetchError as error:
        visit.problems.append(str(error))
        if isinstance(error, RefusedError):
            return entry
        visit.forget_sheets_with(entry.url)
        return None if is_known else entry
    visit.memory[entry.url]["dated"] = bool(full.date)
    excerpt = entry.text or read_body(entry.html).text
    is_fuller = len(read_body(full.html).text) > len(excerpt)
    return replace(
        entry,
        html=full.html if is_fuller else entry.html,
        is_excerpt=not is_fuller,
        image=entry.image or full.image,
        tags=entry.tags or full.tags,
        withheld=full.withheld,
        members_only=full.members_only,
    )


def from_sitemaps(visit: Visit, sitemaps: list[str]) -> Iterator[Entry]:
    """The posts that the feed did not give."""
    pages, is_whole = _list_pages(visit, sitemaps)
    before = visit.recalled.get("sitemap", {}).get("urls", [])
    if is_whole and pages:
        visit.unlisted = set(before) - set(pages)
    visit.memory["sitemap"] = {"urls": [*pages, *(() if is_whole else set(before) - set(pages))]}
    in_feed = {Address.of(url).page for url in visit.listed}
    stored = {Address.of(url).page: url for url in visit.known}
    undated = []
    for url in _of_this_blog(visit, pages):
        page = Address.of(url).page
        if page in in_feed:
            continue
        old = visit.recalled.get(url, {})
        is_settled = page in stored or old.get("no_post", False)
        if is_settled and old.get("lastmod") == pages[url] and not visit.thorough:
            visit.memory[url] = old
        elif entry := _read_listed(visit, url, pages[url], again=not is_settled):
            entry.url = stored.get(page, url)
            if entry.date or entry.withheld or page in stored:
                yield entry
            else:
                undated.append(entry)
    dated = sum(memo.get("dated", False) for memo in visit.memory.values())
    if undated_are_posts(dated, len(undated)):
        yield from undated
    else:
        for entry in undated:
            visit.memory[entry.url]["no_post"] = True


def find_gone(visit: Visit, urls: Iterable[str]) -> set[str]:
    """Those of `urls` whose pages say that they are no longer public."""
    gone, missing = set[str](), set[str]()
    for url in urls:
        try:
            response = visit.recheck(url)
        except FetchError as error:
            if isinstance(error, SignInError):
                gone.add(url)
            continue
        if response is None:
            visit.pages_read += 1
        elif response.status in GONE:
            (gone if response.status == 410 else missing).add(url)
        elif response.status == 200:
            visit.pages_read += 1
            if b"post_password" in response.body and Page(response.body, url).has_password:
                gone.add(url)
    return gone | missing if missing and _pages_work(visit) else gone


def _pages_work(visit: Visit) -> bool:
    """A site that answers 404 for every post, even those that it lists, is only broken."""
    try:
        controls = sorted(visit.listed - {""})[:3]
        return bool(visit.pages_read) or any(
            visit.fetcher.get(url).status == 200 for url in controls
        )
    except FetchError:
        return False


def _read_listed(visit: Visit, url: str, lastmod: str, again: bool) -> Entry | None:
    try:
        response = visit.get(url, again=again)
        if response and response.status in GONE:
            is_gone = response.status == 410 or _pages_work(visit)
            return Entry(url, withheld="gone") if is_gone else None
        page = _page(visit, response.require_ok()) if response else None
    except SignInError:
        return Entry(url, withheld="private")
    except FetchError as error:
        visit.problems.append(str(error))
        return None
    memo = visit.memory[url]
    memo["lastmod"] = lastmod
    if page is None:
        return None
    # A page that leads elsewhere is listed there too, if it is a post.
    leads_to = page.canonical if could_be_post(page.canonical) else page.url
    is_itself = Address.of(leads_to).place == Address.of(url).place
    entry = page.entry() if page.has_password or (is_itself and page.is_post()) else None
    memo.update(no_post=entry is None, dated=bool(entry and entry.date))
    return entry


def _page(visit: Visit, response: Response) -> Page:
    visit.pages_read += 1
    is_html = "html" in response.headers.get("content-type", "html")
    return Page(
        response.body[: limits.PAGE_BYTES] if is_html else b"", response.url, response.charset
    )


def _of_this_blog(visit: Visit, pages: Iterable[str]) -> list[str]:
    """A blog at example.com/blog/ has only the pages under it, unless its posts lie elsewhere."""
    home = Address.of(visit.site_url)
    prefix = home.place.partition("?")[0] + "/"
    hosts = {home.host, *map(host_of, visit.listed)}
    urls = [url for url in pages if host_of(url) in hosts and could_be_post(url)]
    under = [url for url in urls if Address.of(url).place.startswith(prefix)]
    is_under = all(Address.of(url).place.startswith(prefix) for url in visit.listed if url)
    chosen = under if is_under and (under or visit.listed) else urls
    return [url for url in chosen if Address.of(url).page != home.page]


def _list_pages(visit: Visit, sitemaps: list[str]) -> tuple[dict[str, str], bool]:
    """Every page of the sitemaps, and whether all of them could be read."""
    pages: dict[str, str] = {}
    queue, is_whole = list(dict.fromkeys(sitemaps)), True
    for position, url in enumerate(queue):
        if position >= limits.SITEMAPS or len(pages) > limits.POSTS_PER_BLOG:
            visit.problems.append("The sitemap is too large, and only its start was read.")
            return pages, False
        try:
            response = visit.get(url, again="sitemap" not in visit.recalled.get(url, {}))
            if response:
                sitemap = read_sitemap(response.require_ok().body, response.url)
                visit.memory[url]["sitemap"] = list(sitemap)
        except SlowDownError:
            raise
        except UserError as error:
            visit.problems.append(f"The sitemap {shown(url)} was not read. {error}")
            is_whole = False
            continue
        listed, nested = visit.memory[url]["sitemap"]
        pages.update(listed)
        queue += [
            each
            for each in nested[: limits.SITEMAPS]
            if each not in queue and not _LISTS_NO_POSTS.search(each.rpartition("/")[2])
        ]
    return pages, is_whole


def find_sitemaps(visit: Visit) -> list[str]:
    home = visit.site_url.partition("?")[0].rstrip("/") + "/"
    guesses = ["sitemap.xml", "/sitemap.xml", "/sitemap_index.xml", "/wp-sitemap.xml"]
    try:
        if named := visit.fetcher.sitemaps(home):
            return [urljoin(home, url) for url in named]
        for url in dict.fromkeys(urljoin(home, guess) for guess in guesses):
            response = visit.fetcher.get(url)
            if response.status == 200 and re.search(rb"<(urlset|sitemapindex)", response.body):
                return [url]
    except (FetchError, ValueError) as error:
        visit.problems.append(f"No sitemap could be looked for. {error}")
    return []
