"""RSS, Atom and JSON Feed."""

import re
from collections import Counter
from datetime import UTC, datetime
from io import BytesIO
from typing import Any

lazy import feedparser

from blogrec.importing.formats.dates import as_written, checked_date, read_date
from blogrec.importing.formats.markup import is_cut_short, plain_line, read_body, without_entities
from blogrec.importing.formats.records import Entry, Listing, dig_list, dig_text
from blogrec.serving import source_ids
from blogrec.serving.addresses import host_of, link_url, web_url
from blogrec.serving.paths import could_be_post, undated_are_posts
from recsite.core.errors import UserError

# A description this long is the whole post, whatever the feed calls it.
_LONGEST_EXCERPT = 1500
_PASSWORD_MARKS = ('name="post_password"', "no excerpt because this is a protected post")
# WordPress leaves out the featured image, Hugo the tags, and WordPress and Ghost the time zone.
_SPARSE_FEEDS = ("wordpress", "hugo", "ghost")
_NO_DATE = re.compile(r"\b0001\b")


def read_xml(data: bytes, url: str = "", content_type: str = "") -> Listing:
    """`data` must have passed `xml.root_name`, since feedparser would expand some entities."""
    # It is not told the feed's address, or it would take a link without a scheme for a path.
    parsed = feedparser.parse(
        BytesIO(data.lstrip()),
        response_headers={"content-type": content_type or "application/xml"},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if not parsed.get("version") and not parsed.entries:
        raise UserError("This is not a feed that can be read.")
    feed = parsed.feed
    site_url, generator = link_url(feed.get("link", ""), url), feed.get("generator", "").lower()
    entries = [_read_item(item, site_url or url, generator) for item in parsed.entries]
    for entry in entries:
        entry.locale = entry.locale or feed.get("language", "")
        entry.needs_page = any(name in generator for name in _SPARSE_FEEDS)
    if "hugo" in generator or any(_NO_DATE.search(_written_date(e)) for e in parsed.entries):
        _leave_out_standing_pages(entries)
    return Listing(
        "Atom feed" if parsed.get("version", "").startswith("atom") else "RSS feed",
        _without_shared_ids(entries),
        _title(feed),
        site_url,
        next_url=_link(feed, "next") or _link(feed, "prev-archive"),
        generator=generator,
    )


def read_json(document: Any, url: str = "") -> Listing:
    site_url = link_url(dig_text(document, "home_page_url"), url)
    entries = [_read_json_item(item, site_url or url) for item in dig_list(document, "items")]
    for entry in entries:
        entry.locale = dig_text(document, "language")
    title, next_url = without_entities(dig_text(document, "title")), dig_text(document, "next_url")
    return Listing("JSON Feed", _without_shared_ids(entries), title, site_url, next_url=next_url)


def _read_json_item(item: Any, site_url: str) -> Entry:
    link, guid = dig_text(item, "url"), dig_text(item, "id")
    url = link_url(link, site_url) or web_url(guid) or link
    return Entry(
        url,
        without_entities(dig_text(item, "title")),
        dig_text(item, "content_html"),
        dig_text(item, "content_text") or dig_text(item, "summary"),
        read_date(dig_text(item, "date_published") or dig_text(item, "date_modified")),
        [without_entities(tag) for tag in dig_list(item, "tags") if isinstance(tag, str)],
        dig_text(item, "image") or dig_text(item, "banner_image"),
        dig_text(item, "language"),
        source_id=_source_id(url, guid, ""),
        is_excerpt=not (dig_text(item, "content_html") or dig_text(item, "content_text")),
    )


def _read_item(item: Any, site_url: str, generator: str) -> Entry:
    url = _own_url(item, site_url)
    content = max(item.get("content") or [{}], key=lambda each: len(each.get("value") or ""))
    html = content.get("value") or item.get("summary") or ""
    is_summary = not content.get("value") and len(html) < _LONGEST_EXCERPT
    pictures = [
        *(each.get("url") for each in item.get("media_thumbnail", [])),
        *(each.get("url") for each in item.get("media_content", []) if _is_picture(each)),
        *(each.get("href") for each in item.get("enclosures", []) if _is_picture(each)),
    ]
    # Without an xml:base, the text's addresses are taken to be relative to the post's own.
    if base := content.get("base"):
        pictures.append(web_url(read_body(html).image, web_url(base, site_url)))
    is_draft = (item.get("app_draft") or item.get("draft") or "").lower() == "yes"
    has_password = any(mark in html for mark in _PASSWORD_MARKS)
    return Entry(
        url,
        _title(item),
        html,
        date=_date(item),
        tags=[
            plain_line(tag.get("term") or "")
            for tag in item.get("tags", [])
            if not (tag.get("scheme") or "").endswith("#kind")
        ],
        # Blogger's thumbnails are 72 pixels wide, and the text has the same picture in full.
        image=next((each for each in pictures if each and "s72-" not in each), ""),
        locale=item.get("language") or content.get("language") or "",
        source_id=_source_id(url, item.get("id", ""), generator),
        withheld="draft" if is_draft else "password-protected" if has_password else "",
        is_excerpt=is_summary or is_cut_short(html, url),
    )


def _source_id(url: str, guid: str, generator: str) -> str:
    """The id that the platform's API and its exports give the same post, if it can be told.

    A WordPress guid from another host was imported with its post, which then got a new number.
    """
    number = re.search(r"\?p=(\d+)$", guid)
    if number and host_of(guid) == host_of(url):
        return source_ids.of_wordpress(url, number[1])
    if "ghost" in generator and re.fullmatch("[0-9a-f]{24}", guid):
        return source_ids.of_ghost(guid)
    return source_ids.of_feed(url, guid)


def _without_shared_ids(entries: list[Entry]) -> list[Entry]:
    """Some templates give every item the same guid."""
    uses = Counter(entry.source_id for entry in entries)
    for entry in entries:
        entry.source_id = entry.source_id if uses[entry.source_id] == 1 else ""
    return entries


def _leave_out_standing_pages(entries: list[Entry]) -> None:
    """Hugo's feed lists every page of the site, and dates those without a date in the year 1."""
    dated = [bool(entry.date) for entry in entries if could_be_post(entry.url)]
    needs_date = not undated_are_posts(sum(dated), dated.count(False))
    for entry in entries:
        if (entry.url and not could_be_post(entry.url)) or (needs_date and not entry.date):
            entry.withheld = entry.withheld or "standing page"


def _own_url(item: Any, site_url: str) -> str:
    """A link blog's main link leads to what it discusses, and another to the post itself."""
    written = item.get("feedburner_origlink") or item.get("link", "")
    link = link_url(written, site_url) or written
    others = [web_url(_link(item, "related"), site_url), web_url(item.get("id", ""))]
    if link and host_of(link) == host_of(site_url):
        return link
    # WordPress ids look like addresses, on whatever host the blog had when the post was written.
    on_site = [url for url in others if url and host_of(url) == host_of(site_url)]
    return next((url for url in on_site if "?p=" not in url), link)


def _title(item: Any) -> str:
    title = item.get("title", "")
    return (
        plain_line(title)
        if "html" in item.get("title_detail", {}).get("type", "")
        else without_entities(title)
    )


def _link(item: Any, relation: str) -> str:
    links = item.get("links", [])
    return next((link.get("href", "") for link in links if link.get("rel") == relation), "")


def _date(item: Any) -> datetime | None:
    fields = dict(item)  # feedparser's own mapping warns when one date stands in for another.
    parsed = fields.get("published_parsed") or fields.get("updated_parsed")
    written = _written_date(item)
    if _NO_DATE.search(written):
        return None
    # Of 2020/1/10, feedparser reads only the year.
    if parsed and "/" not in written:
        try:
            year, month, day, hour, minute, second = parsed[:6]
            date = checked_date(datetime(year, month, day, hour, minute, second, tzinfo=UTC))
        except ValueError:
            return None
        return date and as_written(date, written)
    return read_date(written)


def _written_date(item: Any) -> str:
    fields = dict(item)
    return fields.get("published") or fields.get("updated") or ""


def _is_picture(media: Any) -> bool:
    is_image = media.get("medium") == "image" or media.get("type", "").startswith("image/")
    return is_image and "gravatar.com" not in media.get("url", "")
