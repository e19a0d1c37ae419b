"""Reads the posts that a sitemap lists and the feed does not, from their own pages."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import urljoin

from blogrec import limits
from blogrec.importing.formats.articles import read_article
from blogrec.importing.formats.records import Entry
from blogrec.importing.formats.sitemaps import read_sitemap
from blogrec.importing.sites.visit import TurnOverError, Visit, read_page
from blogrec.serving.addresses import Address, host_of, same_place
from blogrec.serving.paths import could_be_post, undated_are_posts
from recsite.core.errors import UserError
from recsite.core.fetching.errors import FetchError, SignInError, SlowDownError, shown

# A sitemap that starts with more undated pages than this is taken to be of undated posts, if the
# visit has to give way before it has seen the rest.
MOST_STANDING_PAGES = 10
_LISTS_NO_POSTS = re.compile(
    r"(^|[-_])(pages|posts-page|tags?|authors?|users|taxonomies|category|attachment)[-_.]|^page-"
)


def from_sitemaps(visit: Visit, sitemaps: list[str]) -> Iterator[Entry]:
    pages, is_whole = _list_pages(visit, sitemaps)
    if not (pages or is_whole or visit.listed):
        raise FetchError(visit.problems[-1])
    ours = {url: pages[url] for url in _of_this_blog(visit, pages)}
    dropped = set(visit.recalled.get("sitemap", {}).get("urls", [])) - pages.keys()
    # A site that is down for maintenance may list only its home page.
    if is_whole and ours:
        visit.unlisted, dropped = dropped, set()
    visit.memory["sitemap"] = {"urls": [*pages, *dropped]}
    undated: list[Entry] = []
    try:
        yield from _read_pages(visit, ours, undated)
    except TurnOverError:
        yield from _if_posts(visit, undated)
        raise
    yield from _if_posts(visit, undated)


def _read_pages(visit: Visit, pages: dict[str, str], undated: list[Entry]) -> Iterator[Entry]:
    """New pages without a date go to `undated`, until it is known whether the site dates posts."""
    in_feed = {Address.of(url).page for url in visit.listed}
    stored = {Address.of(url).page: url for url in visit.known}
    dated = 0
    for url, lastmod in pages.items():
        page = Address.of(url).page
        if page in in_feed:
            continue
        old = visit.recalled.get(url, {})
        is_settled = page in stored or old.get("no_post", False)
        if is_settled and old.get("lastmod") == lastmod and not visit.thorough:
            visit.memory[url] = old
        elif entry := _read_listed(visit, url, lastmod, again=not is_settled):
            entry.url = stored.get(page, url)
            if entry.date or entry.withheld or page in stored:
                dated += bool(entry.date)
                yield entry
            else:
                undated.append(entry)
            visit.keeps_turn = 0 < len(undated) < MOST_STANDING_PAGES and dated <= len(undated)
    visit.keeps_turn = False


def _if_posts(visit: Visit, undated: list[Entry]) -> list[Entry]:
    dated = sum(memo.get("dated", False) for memo in (visit.finished | visit.memory).values())
    if undated_are_posts(dated, len(undated)):
        return undated
    for entry in undated:
        visit.memory[entry.url]["no_post"] = True
    return []


def _read_listed(visit: Visit, url: str, lastmod: str, again: bool) -> Entry | None:
    try:
        response = visit.get_page(url, again)
        if response and response.status in (404, 410):
            is_gone = response.status == 410 or visit.pages_work()
            return Entry(url, withheld="gone") if is_gone else None
        page = read_page(response.require_ok()) if response else None
    except SignInError:
        return Entry(url, withheld="private")
    except FetchError as error:
        visit.problems.append(str(error))
        return None
    memo = visit.memory.setdefault(url, {})
    memo["lastmod"] = lastmod
    if page is None:
        return None
    # A page that leads elsewhere is listed there too, if it is a post.
    is_copy = could_be_post(page.canonical) and not page.is_republished
    is_itself = same_place(page.canonical if is_copy else page.url, url)
    entry = (
        read_article(page, visit.defaults)
        if is_itself and (page.has_password or page.is_post())
        else None
    )
    memo.update(
        no_post=entry is None, dated=bool(entry and entry.date), republished=page.is_republished
    )
    return entry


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
            visit.memory.pop(url, None)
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
