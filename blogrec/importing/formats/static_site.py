"""The folder of HTML that Hugo, Jekyll and their kind build."""

from collections import Counter
from collections.abc import Iterable
from urllib.parse import quote

from blogrec.importing.formats.pages import Page, could_be_post, undated_are_posts
from blogrec.importing.formats.records import BUILT_SITE, NEEDS_SITE_URL, Entry, Listing
from blogrec.serving.addresses import Address, host_of
from recsite.core.errors import UserError


def read_pages(files: Iterable[tuple[str, bytes]], site_url: str) -> Listing:
    """`files` has each page's path within the site, and its bytes."""
    entries: dict[str, Entry] = {}
    others, title = Counter[str](), ""
    for path, data in files:
        located = f"{site_url.rstrip('/')}/{quote(path.removesuffix('index.html'))}"
        page = Page(data, located)
        if path == "index.html":
            title = page.name
        if not (could_be_post(f"//site/{quote(path)}") and page.is_post()):
            others["other page"] += 1
            continue
        page.url = _address(page, site_url)
        entries[Address.of(page.url).page] = page.entry()
    dated = [entry for entry in entries.values() if entry.date]
    posts = list(entries.values())
    if not undated_are_posts(len(dated), len(posts) - len(dated)):
        others["page without a date"] += len(posts) - len(dated)
        posts = dated
    return Listing(BUILT_SITE, posts, title, site_url, complete=True, others=+others)


def _address(page: Page, site_url: str) -> str:
    """The canonical link, unless it names another site or a theme sets it to the home page."""
    canonical = page.canonical if could_be_post(page.canonical) else ""
    if site_url:
        return canonical if host_of(canonical) == host_of(site_url) else page.url
    if not canonical:
        raise UserError(f"The page {page.url} has no canonical link: {NEEDS_SITE_URL}.")
    return canonical
