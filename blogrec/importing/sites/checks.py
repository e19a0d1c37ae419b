"""Asks a blog what has become of a post that it no longer lists, or of the blog itself."""

from collections.abc import Container
from typing import NamedTuple

from blogrec.importing.formats.articles import read_article
from blogrec.importing.formats.pages import Page
from blogrec.importing.formats.records import Entry
from blogrec.importing.sites.visit import Visit, as_checked, read_page
from blogrec.serving import source_ids
from blogrec.serving.addresses import Address, host_of, same_place
from recsite.core.fetching.errors import FetchError, SignInError

LEADS_AWAY = "its address leads to another page"


class Finding(NamedTuple):
    """With none of these, the post is still there, or else nothing can be told."""

    gone: str = ""  # Why it is no longer public.
    moved: Entry | None = None  # The post, at its new address.
    is_republished: bool = False


def check_post(
    visit: Visit, url: str, source_id: str, hosts: Container[str], other_posts: Container[str]
) -> Finding:
    """`other_posts` has the `Address.page` of each post that was stored before this visit."""
    try:
        if (response := visit.check_page(url)) is None:
            return Finding(is_republished=bool(visit.memory[as_checked(url)].get("republished")))
        if response.status == 410 or (response.status == 404 and visit.pages_work()):
            return Finding("its page is gone")
        page = read_page(response.require_ok())
        if page.forwards_to and not same_place(page.forwards_to, url):
            _forget(visit, url)
            page = read_page(visit.fetcher.get(page.forwards_to).require_ok())
    except SignInError:
        return Finding("its page asks readers to sign in")
    except FetchError:
        return Finding()
    if page.has_password:
        _forget(visit, url)
        return Finding("password-protected")
    if same_place(page.url, url):
        visit.memory.setdefault(as_checked(url), {})["republished"] = page.is_republished
        return Finding(is_republished=page.is_republished)
    if source_ids.agree(source_id, page.source_id):
        return Finding(moved=read_article(page, visit.defaults))
    # In maintenance, every page may lead to one.
    if not visit.pages_work():
        return Finding()
    if _could_be_same(page, source_id, hosts, other_posts):
        return Finding(moved=read_article(page, visit.defaults))
    return Finding(LEADS_AWAY)


def asks_for_password(visit: Visit, home: str) -> bool:
    """For a blog that has refused us. Its robots.txt may be what did, so this does not ask it."""
    try:
        response = visit.fetcher.get(home, keyed=True)
    except FetchError as error:
        return isinstance(error, SignInError)
    return response.status == 401 or (response.status in (200, 403) and read_page(response).is_gate)


def _could_be_same(
    page: Page, source_id: str, hosts: Container[str], other_posts: Container[str]
) -> bool:
    """WordPress leads from a post that is gone to any other whose slug starts the same."""
    return (
        host_of(page.url) in hosts
        and Address.of(page.url).page not in other_posts
        and not source_ids.disagree(source_id, page.source_id)
        and page.is_post_at_its_address()
    )


def _forget(visit: Visit, url: str) -> None:
    """The page answers but is not the post, so it must not pass for the post when unchanged."""
    visit.memory.pop(as_checked(url), None)
    visit.working.discard(as_checked(url))
