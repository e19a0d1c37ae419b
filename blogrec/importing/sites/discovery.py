"""From an address alone to a blog's whole archive."""

import re
from collections.abc import Iterator
from urllib.parse import urljoin

from blogrec import limits
from blogrec.importing.formats import blogger, ghost, sitemaps, wordpress, xml
from blogrec.importing.formats.detection import first_character, read_document
from blogrec.importing.formats.pages import Page
from blogrec.importing.formats.records import Entry, Listing, PrivateBlogError
from blogrec.importing.sites import articles
from blogrec.importing.sites.archives import WALKS
from blogrec.importing.sites.visit import Memo, Visit
from blogrec.serving.addresses import web_url, with_query
from recsite.core.errors import UserError
from recsite.core.fetching.fetcher import FetchError, Response, SignInError, SlowDownError, shown

_WORDPRESS_RELATION = "https://api.w.org/"
_USUAL_FEEDS = ("feed/", "index.xml", "feed.xml", "atom.xml", "rss.xml", "rss/", "feed.json")
_WALK_OF = {blogger.FEED: "blogger", wordpress.API: "wordpress", ghost.API: "ghost"}


def read_site(visit: Visit, address: str, ghost_key: str = "") -> Iterator[Entry]:
    """Yields what is new or changed. A failure part of the way raises, after what came before."""
    plan = visit.recalled.get("plan")
    if visit.thorough or not plan:
        plan = _make_plan(visit, address, ghost_key)
    visit.memory["plan"] = plan = dict(plan)
    visit.site_url, visit.title = visit.site_url or plan["site_url"], plan["title"]
    if plan["walk"]:
        for entry in WALKS[plan["walk"]](visit, plan["url"]):
            visit.site_url = visit.site_url or urljoin(entry.url or address, "/")
            if filled := articles.fill_out(visit, entry):
                yield filled
    # A platform's own listing has every post. A feed may stop anywhere.
    if plan["walk"] in ("feed", ""):
        visit.site_url = visit.site_url or urljoin(address, "/")
        if plan["sitemaps"] is None:
            plan["sitemaps"] = articles.find_sitemaps(visit)
        if not plan["walk"] and not plan["sitemaps"]:
            raise FetchError(f"{shown(address)} has no feed, API or sitemap that Recsite can find.")
        visit.format = visit.format or "sitemap"
        yield from articles.from_sitemaps(visit, plan["sitemaps"])


def _plan(walk: str, url: str = "", site_url: str = "", title: str = "") -> Memo:
    return {"walk": walk, "url": url, "site_url": site_url, "title": title, "sitemaps": None}


def _make_plan(visit: Visit, address: str, ghost_key: str) -> Memo:
    """Finds the fullest listing that the site has."""
    if ghost_key or "/ghost/api/" in address:
        api = (
            address
            if "/ghost/api/" in address
            else f"{address.rstrip('/')}/ghost/api/content/posts/"
        )
        return _plan("ghost", with_query(api, key=ghost_key) if ghost_key else api)
    response = _get_unless_same(visit, address)
    if response is None:
        return visit.recalled["plan"]
    body = sitemaps.unzip(response.require_ok().body)
    if listing := _listing(visit, response):
        return _plan(_WALK_OF.get(listing.format, "feed"), address)
    if first_character(body) == "<" and xml.root_name(body) in sitemaps.ROOTS:
        return _plan("", site_url=urljoin(response.url, ".")) | {"sitemaps": [address]}
    page = Page(body[: limits.PAGE_BYTES], response.url, response.charset)
    for url in _likely_listings(page, response):
        try:
            probe = with_query(url, redirect="false") if "/feeds/posts/" in url else url
            listing = _listing(visit, visit.fetcher.get(probe).require_ok())
        except SlowDownError:
            raise
        except UserError as error:
            if url in page.feeds:
                visit.problems.append(str(error))
            continue
        if listing and (listing.entries or url in page.feeds):
            return _plan(
                _WALK_OF.get(listing.format, "feed"), url, page.url, listing.title or page.name
            )
    if visit.problems and not articles.find_sitemaps(Visit(visit.fetcher, site_url=page.url)):
        raise FetchError(visit.problems[0])
    return _plan("", site_url=page.url, title=page.name)


def _get_unless_same(visit: Visit, address: str) -> Response | None:
    """An address that is itself the feed is asked for conditionally. A home page is read anew."""
    was_listing = visit.recalled.get("plan", {}).get("url") == address
    try:
        return visit.get(address, again=not was_listing)
    except SignInError as error:
        raise PrivateBlogError("it asks its readers to sign in") from error


def _listing(visit: Visit, response: Response) -> Listing | None:
    return read_document(response.body, visit.site_url, response.url)


def _likely_listings(page: Page, response: Response) -> list[str]:
    home = page.url.partition("?")[0].rstrip("/") + "/"
    header = re.search(
        rf'<([^>]+)>;\s*rel="?{re.escape(_WORDPRESS_RELATION)}', response.headers.get("link", "")
    )
    root = page.link(_WORDPRESS_RELATION) or (web_url(header[1], home) if header else "")
    generator = page.meta("generator").lower()
    if not root and ("wordpress" in generator or not page.feeds):
        root = f"{home}wp-json/"
    urls = [
        root and f"{root.rstrip('/')}/wp/v2/posts",
        urljoin(home, "/feeds/posts/default") if "blogger" in generator else "",
        *page.feeds[:5],
        *(urljoin(home, name) for name in (*_USUAL_FEEDS, "/feeds/posts/default")),
    ]
    return list(dict.fromkeys(filter(None, urls)))
