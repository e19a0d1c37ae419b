"""RSS, Atom and JSON Feed."""

from datetime import UTC, datetime
from io import BytesIO
from typing import Any

from blogrec.importing.formats.markup import is_cut_short, plain_line, read_body
from blogrec.importing.formats.records import (
    Entry,
    Listing,
    checked_date,
    dig_list,
    dig_text,
    read_date,
)
from blogrec.serving.addresses import host_of, web_url
from recsite.core.errors import UserError

# A description this long is the whole post, whatever the feed calls it.
_LONGEST_EXCERPT = 1500
_PASSWORD_MARKS = ('name="post_password"', "no excerpt because this is a protected post")


def read_xml(data: bytes, url: str = "", content_type: str = "") -> Listing:
    """`data` must have passed `xml.root_name`, since feedparser would expand some entities."""
    import feedparser

    headers = {"content-location": url, "content-type": content_type or "application/xml"}
    parsed = feedparser.parse(
        BytesIO(data.lstrip()),
        response_headers=headers,
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if not parsed.get("version") and not parsed.entries:
        raise UserError("This is not a feed that can be read.")
    feed = parsed.feed
    site_url = web_url(feed.get("link", ""), url)
    return Listing(
        "Atom feed" if parsed.get("version", "").startswith("atom") else "RSS feed",
        [_read_item(item, site_url or url, url) for item in parsed.entries],
        _title(feed),
        site_url,
        next_url=_link(feed, "next") or _link(feed, "prev-archive"),
        generator=feed.get("generator", ""),
    )


def read_json(document: Any, url: str = "") -> Listing:
    site_url = web_url(dig_text(document, "home_page_url"), url)
    entries = [
        Entry(
            web_url(dig_text(item, "url"), site_url or url) or web_url(dig_text(item, "id")),
            dig_text(item, "title"),
            dig_text(item, "content_html"),
            dig_text(item, "content_text") or dig_text(item, "summary"),
            read_date(dig_text(item, "date_published") or dig_text(item, "date_modified")),
            [tag for tag in dig_list(item, "tags") if isinstance(tag, str)],
            dig_text(item, "image") or dig_text(item, "banner_image"),
            dig_text(item, "language"),
            is_excerpt=not (dig_text(item, "content_html") or dig_text(item, "content_text")),
        )
        for item in dig_list(document, "items")
    ]
    title, next_url = dig_text(document, "title"), dig_text(document, "next_url")
    return Listing("JSON Feed", entries, title, site_url, next_url=next_url)


def _read_item(item: Any, site_url: str, feed_url: str) -> Entry:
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
    if (base := content.get("base")) and base != feed_url:
        pictures.append(web_url(read_body(html).image, base))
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
        withheld="draft" if is_draft else "password-protected" if has_password else "",
        is_excerpt=is_summary or is_cut_short(html, url),
    )


def _own_url(item: Any, site_url: str) -> str:
    """A link blog's main link leads to what it discusses, and another to the post itself."""
    link = web_url(item.get("feedburner_origlink") or item.get("link", ""), site_url)
    others = [web_url(_link(item, "related"), site_url), web_url(item.get("id", ""))]
    if link and host_of(link) == host_of(site_url):
        return link
    # WordPress ids look like addresses, on whatever host the blog had when the post was written.
    on_site = [url for url in others if url and host_of(url) == host_of(site_url)]
    return next((url for url in on_site if "?p=" not in url), link)


def _title(item: Any) -> str:
    title = item.get("title", "")
    return plain_line(title) if "html" in item.get("title_detail", {}).get("type", "") else title


def _link(item: Any, relation: str) -> str:
    links = item.get("links", [])
    return next((link.get("href", "") for link in links if link.get("rel") == relation), "")


def _date(item: Any) -> datetime | None:
    fields = dict(item)  # feedparser's own mapping warns when one date stands in for another.
    parsed = fields.get("published_parsed") or fields.get("updated_parsed")
    # Of 2020/1/10, feedparser reads only the year.
    if parsed and "/" not in fields.get("published", ""):
        try:
            year, month, day, hour, minute, second = parsed[:6]
            return checked_date(datetime(year, month, day, hour, minute, second, tzinfo=UTC))
        except ValueError:
            return None
    return read_date(fields.get("published"))


def _is_picture(media: Any) -> bool:
    is_image = media.get("medium") == "image" or media.get("type", "").startswith("image/")
    return is_image and "gravatar.com" not in media.get("url", "")
