"""Walks each kind of listing to its end."""

from collections.abc import Iterator
from itertools import count
from urllib.parse import parse_qs, urlsplit

from blogrec.importing.formats.records import Entry, PrivateBlogError
from blogrec.importing.sites.visit import Sheet, Visit, as_checked
from blogrec.importing.sites.wordpress_terms import TermNames
from blogrec.serving.addresses import with_query
from recsite.core.fetching.errors import DisallowedError, FetchError, SignInError, shown

# Any other parameter may select only some of the posts.
_NOT_FILTERS = {
    "alt",
    "key",
    "rest_route",
    "redirect",
    "max-results",
    "per_page",
    "limit",
    "include",
}


def blogger(visit: Visit, url: str) -> Iterator[Entry]:
    """Blogger gives fewer entries than asked for, and its next link leads to another host."""
    start, totals = 1, set()
    while True:
        paging = {"start-index": start, "max-results": 150, "redirect": "false"}
        sheet, is_news = _turn(visit, with_query(url, **paging))
        yield from sheet.entries
        totals.add(sheet.total)
        start += len(sheet.urls)
        if not is_news or (sheet.total is not None and start > sheet.total):
            break
    _finish(visit, url, totals)


def wordpress(visit: Visit, url: str) -> Iterator[Entry]:
    """Oldest first, so that a new post changes only the last page.

    The API has no conditional requests. A page of ids and dates is cheap, and shows whether the
    full page is worth asking for.
    """
    totals, terms = set(), TermNames(visit, url)
    for number in count(1):
        paged = with_query(url, per_page=100, page=number, orderby="id", order="asc")
        brief = with_query(paged, _fields="id,link,modified_gmt,status")
        full = with_query(paged, _embed="wp:term,wp:featuredmedia")
        unchanged = visit.get(brief) is None and brief not in visit.finished
        if unchanged and not visit.thorough and "sheet" in visit.recalled.get(full, {}):
            visit.memory[full] = visit.recalled[full]
            sheet, is_news = Sheet([], **visit.memory[full]["sheet"]), True
            visit.listed.update(sheet.urls)
        else:
            seen = len(visit.listed)
            # Past the last page it answers 400.
            if (found := visit.sheet(full, ends=[400] if number > 1 else [])) is None:
                break
            sheet, is_news = found, len(visit.listed) > seen
        terms.complete(sheet.entries)
        yield from sheet.entries
        totals.add(sheet.total)
        # A page may be short or empty where a plugin hides posts.
        if number >= sheet.pages if sheet.pages is not None else not is_news:
            break
        if not is_news and number > len(visit.listed) + 10:
            break
    _finish(visit, url, totals)


def ghost(visit: Visit, url: str) -> Iterator[Entry]:
    number, totals = "1", set()
    while number:
        paged = with_query(url, limit=100, page=number, include="tags")
        seen = len(visit.listed)
        if (sheet := visit.sheet(paged, keyed=True, ends=(401, 403))) is None:
            raise FetchError(f"{shown(url)} does not accept this Content API key.")
        if sheet.urls and not seen:
            _require_public(visit, sheet.urls[0])
        yield from sheet.entries
        totals.add(sheet.total)
        number = sheet.next_url if len(visit.listed) > seen else ""
    _finish(visit, url, totals)


def feed(visit: Visit, url: str) -> Iterator[Entry]:
    """Follows next links, or else tries WordPress's `paged`. A feed is never a complete listing."""
    sheet, is_news = _turn(visit, url)
    is_linked = bool(sheet.next_url)
    for number in count(2):
        # A feed without pages, such as Ghost's, gives its first again.
        if not is_news:
            return
        yield from sheet.entries
        if is_linked and not sheet.next_url:
            return
        if not visit.thorough and not any(each not in visit.known for each in sheet.urls if each):
            return
        seen = len(visit.listed)
        try:
            if is_linked:
                sheet, is_news = _turn(visit, sheet.next_url)
                continue
            found = visit.sheet(with_query(url, paged=number), ends=(400, 404, 410))
        except DisallowedError as error:
            if is_linked or sheet.is_wordpress_feed:
                visit.problems.append(str(error))
            return
        except FetchError:
            if is_linked or sheet.is_wordpress_feed or number > 2:
                raise
            return
        if found is None:
            return
        sheet, is_news = found, len(visit.listed) > seen


def _require_public(visit: Visit, post_url: str) -> None:
    """Ghost's password guards its pages, but not its API."""
    try:
        visit.get(as_checked(post_url), keyed=True)
    except SignInError as error:
        raise PrivateBlogError("Ghost has it behind a password") from error
    except FetchError as error:
        visit.problems.append(str(error))


def _turn(visit: Visit, url: str) -> tuple[Sheet, bool]:
    """A page, and whether it lists a post that no earlier page did."""
    seen = len(visit.listed)
    if (sheet := visit.sheet(url)) is None:
        raise FetchError(f"{shown(url)} ended early.")
    return sheet, len(visit.listed) > seen


def _finish(visit: Visit, url: str, totals: set[int | None]) -> None:
    """Pages shift when a post is added or deleted meanwhile, so the count must come out right."""
    parts = urlsplit(url)
    is_part = "/-/" in parts.path or not _NOT_FILTERS.issuperset(parse_qs(parts.query))
    visit.complete = totals == {len(visit.listed)} and not is_part


WALKS = {walk.__name__: walk for walk in (blogger, wordpress, ghost, feed)}
