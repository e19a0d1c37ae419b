"""From an address alone to a blog's whole archive."""

import re
from collections.abc import Iterator
from urllib.parse import urljoin

from blogrec import limits
from blogrec.importing.formats import blogger, ghost, sitemaps, wordpress, xml
from blogrec.importing.formats.articles import site_defaults
from blogrec.importing.formats.detection import first_character, read_document
from blogrec.importing.formats.pages import Page
from blogrec.importing.formats.records import Entry, Listing, PrivateBlogError
from blogrec.importing.sites.archives import WALKS
from blogrec.importing.sites.excerpts import fill_out
from blogrec.importing.sites.sitemaps import find_sitemaps, from_sitemaps
from blogrec.importing.sites.visit import Memo, Visit
from blogrec.serving.addresses import web_url, with_query
from blogrec.serving.paths import home_of_selection
from recsite.core.errors import UserError
from recsite.core.fetching.errors import FetchError, SignInError, SlowDownError, shown
from recsite.core.fetching.fetcher import Response

_WORDPRESS_RELATION = "https://api.w.org/"
_USUAL_FEEDS = ("feed/", "index.xml", "feed.xml", "atom.xml", "rss.xml", "rss/", "feed.json")
_WALK_OF = {blogger.FEED: "blogger", wordpress.API: "wordpress", ghost.API: "ghost"}


def read_site(visit: Visit, address: str, ghost_key: str = "") -> Iterator[Entry]:
    """Yields what is new or changed. A failure part of the way raises, after what came before."""
    plan = visit.finished.get("plan") or (not visit.thorough and visit.recalled.get("plan"))
    if not plan:
        plan = _make_plan(visit, address, ghost_key)
    visit.memory["plan"] = plan = dict(plan)
    visit.site_url, visit.title = visit.site_url or plan["site_url"], plan["title"]
    visit.defaults = plan.get("defaults", {})
    if plan["walk"]:
        for entry in WALKS[plan["walk"]](visit, plan["url"]):
            visit.site_url = visit.site_url or urljoin(entry.url or address, "/")
            if filled := fill_out(visit, entry):
                yield filled
        visit.close_sheet()
    # A platform's own listing has every post. A feed may stop anywhere.
    if plan["walk"] in ("feed", ""):
        visit.site_url = visit.site_url or urljoin(address, "/")
        if plan["sitemaps"] is None:
            plan["sitemaps"] = find_sitemaps(visit)
        if not plan["walk"] and not plan["sitemaps"]:
            raise FetchError(f"{shown(address)} has no feed, API or sitemap that Recsite can find.")
        visit.format = visit.format or "sitemap"
        yield from from_sitemaps(visit, plan["sitemaps"])
    if _is_part_of_blog(visit, plan, address):
        visit.notes.append(
            f"{shown(address)} is only a part of the blog at {visit.site_url}. The whole blog was"
            " imported. To keep some of its posts out of the lists, hide them."
        )


def _is_part_of_blog(visit: Visit, plan: Memo, address: str) -> bool:
    """Whether more was read than the user asked for, by giving a category's page or feed."""
    if plan["url"] == address:
        return bool(home_of_selection(address) and plan["sitemaps"])
    return plan.get("is_inner_page", False)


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
        walk = _WALK_OF.get(listing.format, "feed") if _may_page(visit, address) else "feed"
        return _plan(walk, address, home_of_selection(address))
    if first_character(body) == "<" and xml.root_name(body) in sitemaps.ROOTS:
        return _plan("", site_url=urljoin(response.url, ".")) | {"sitemaps": [address]}
    page = Page(body[: limits.PAGE_BYTES], response.url, response.charset)
    home = _home_of(page, response)
    found = {"is_inner_page": home != page.url}
    if home != page.url:
        response = visit.fetcher.get(home).require_ok()
        page = Page(response.body[: limits.PAGE_BYTES], response.url, response.charset)
    return _plan_from_home(visit, page, response) | found | {"defaults": site_defaults(page)}


def _home_of(page: Page, response: Response) -> str:
    """A WordPress category may have any address, but its page is marked as one."""
    if home := home_of_selection(page.url):
        return home
    classes = page.soup.body.get_attribute_list("class") if page.soup.body else []
    root = _wordpress_root(page, response)
    if root and {"archive", "single"} & set(classes):
        return re.sub(r"(wp-json/?|(index\.php)?\?rest_route=/?)$", "", root)
    return page.url


def _plan_from_home(visit: Visit, page: Page, response: Response) -> Memo:
    for url in _likely_listings(page, response):
        try:
            may_page = _may_page(visit, url)
            probe = (
                with_query(url, redirect="false") if "/feeds/posts/" in url and may_page else url
            )
            listing = _listing(visit, visit.fetcher.get(probe).require_ok())
        except SlowDownError:
            raise
        except UserError as error:
            if url in page.feeds:
                visit.problems.append(str(error))
            continue
        if listing and (listing.entries or url in page.feeds):
            walk = _WALK_OF.get(listing.format, "feed") if may_page else "feed"
            # Of an API that may not be paged through, the feed gives as much.
            if may_page or listing.format != wordpress.API:
                return _plan(walk, url, page.url, listing.title or page.name)
    if visit.problems and not find_sitemaps(Visit(visit.fetcher, site_url=page.url)):
        raise FetchError(visit.problems[0])
    return _plan("", site_url=page.url, title=page.name)


def _may_page(visit: Visit, url: str) -> bool:
    """Many a robots.txt forbids every address with a query."""
    return visit.fetcher.may_get(with_query(url, page=1))


def _get_unless_same(visit: Visit, address: str) -> Response | None:
    """An address that is itself the feed is asked for conditionally. A home page is read anew."""
    was_listing = visit.recalled.get("plan", {}).get("url") == address
    try:
        return visit.get(address, again=not was_listing)
    except SignInError as error:
        raise PrivateBlogError("it asks its readers to sign in") from error


def _listing(visit: Visit, response: Response) -> Listing | None:
    return read_document(response.body, visit.site_url, response.url)


def _wordpress_root(page: Page, response: Response) -> str:
    header = re.search(
        rf'<([^>]+)>;\s*rel="?{re.escape(_WORDPRESS_RELATION)}', response.headers.get("link", "")
    )
    return page.link(_WORDPRESS_RELATION) or (web_url(header[1], page.url) if header else "")


def _likely_listings(page: Page, response: Response) -> list[str]:
    home = page.url.partition("?")[0].rstrip("/") + "/"
    root, generator = _wordpress_root(page, response), page.meta("generator").lower()
    if not root and ("wordpress" in generator or not page.feeds):
        root = f"{home}wp-json/"
    urls = [
        root and f"{root.rstrip('/')}/wp/v2/posts",
        urljoin(home, "/feeds/posts/default") if "blogger" in generator else "",
        *page.feeds[:5],
        *(urljoin(home, name) for name in (*_USUAL_FEEDS, "/feeds/posts/default")),
    ]
    return list(dict.fromkeys(filter(None, urls)))
