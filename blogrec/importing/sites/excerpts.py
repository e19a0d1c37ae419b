"""Completes a feed's entry from the post's own page."""

from dataclasses import replace

from blogrec.importing.cleaning import digest_of
from blogrec.importing.formats.articles import read_article
from blogrec.importing.formats.dates import as_shown
from blogrec.importing.formats.markup import read_body
from blogrec.importing.formats.records import Entry
from blogrec.importing.sites.visit import Visit, read_page
from blogrec.serving.addresses import Address, host_of, same_place
from recsite.core.fetching.errors import FetchError, RefusedError, shown


def fill_out(visit: Visit, entry: Entry) -> Entry | None:
    """The entry with what its page adds, or None if what is stored is better than the entry."""
    address = Address.of(entry.url)
    is_ours = address.host == host_of(visit.site_url) and not address.fragment
    is_wanting = entry.is_excerpt or entry.needs_page
    if not is_wanting or entry.withheld or entry.members_only or not is_ours:
        return entry
    is_known, digest = entry.url in visit.known, digest_of(entry)
    # A cache may go on serving the old page after the feed has changed.
    is_same = is_known and visit.recalled.get(entry.url, {}).get("entry") == digest
    try:
        if (response := visit.get_page(entry.url, again=not is_same)) is None:
            return None
        if response.status == 410 or (response.status == 404 and visit.working):
            return replace(entry, withheld="gone")
        page = read_page(response.require_ok())
        if not same_place(page.url, entry.url) and not page.is_post_at_its_address():
            raise FetchError(f"{shown(entry.url)} leads to {shown(page.url)}, which is no post.")
    except FetchError as error:
        visit.problems.append(str(error))
        if isinstance(error, RefusedError):
            return entry
        visit.forget_sheets_with(entry.url)
        return None if is_known else entry
    article = read_article(page, visit.defaults)
    visit.memory.setdefault(entry.url, {}).update(dated=bool(article.date), entry=digest)
    return _completed(entry, article)


def _completed(entry: Entry, article: Entry) -> Entry:
    if entry.is_excerpt:
        excerpt = entry.text or read_body(entry.html).text
        if len(read_body(article.html).text) > len(excerpt):
            entry = replace(entry, html=article.html, is_excerpt=False)
    return replace(
        entry,
        date=as_shown(entry.date, article.date),
        image=entry.image or article.image,
        tags=entry.tags or article.tags,
        language=entry.language or article.language,
        locale=article.locale or entry.locale,
        source_id=article.source_id or entry.source_id,
        withheld=article.withheld,
        members_only=article.members_only,
    )
