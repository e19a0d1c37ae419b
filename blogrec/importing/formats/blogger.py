"""Blogger's public feed as Atom or JSON, its older export, and its Google Takeout archive."""

import csv
from collections import Counter
from datetime import datetime
from typing import Any

from lxml import etree

from blogrec.importing.formats import xml
from blogrec.importing.formats.dates import read_date, with_zone
from blogrec.importing.formats.markup import is_cut_short, plain_line
from blogrec.importing.formats.records import (
    NEEDS_SITE_URL,
    Entry,
    Listing,
    PrivateBlogError,
    dig,
    dig_list,
    dig_text,
)
from recsite.core.errors import UserError

ID_PREFIX = "tag:blogger.com,1999:"
FEED = "Blogger feed"
_TAKEOUT_NAMESPACE = "http://schemas.google.com/blogger/2018"


def read_atom(data: bytes, site_url: str = "", settings_csv: bytes = b"") -> Listing:
    feed = xml.parse(data)
    if _TAKEOUT_NAMESPACE in feed.nsmap.values():
        return _read_takeout(feed, site_url, settings_csv)
    entries, others = [], Counter[str]()
    for element in xml.children(feed, "entry"):
        kinds = [
            category.get("term", "").rpartition("#")[2]
            for category in xml.children(element, "category")
            if _is_kind(category.get("scheme", ""))
        ]
        kind = "comment" if xml.children(element, "in-reply-to") else [*kinds, "post"][0]
        if xml.text_of(element, "id").endswith(".settings.BLOG_READ_ACCESS_MODE"):
            _require_public(xml.text_of(element, "content"))
        if kind != "post":
            others[kind] += 1
            continue
        entry = _read_entry(element, _link(element))
        if xml.text_of(element, "control", "draft").lower() == "yes":
            entry.withheld = "draft"
        entries.append(entry)
    is_export = xml.text_of(feed, "id").endswith(".archive")
    return Listing(
        "Blogger export" if is_export else FEED,
        entries,
        xml.text_of(feed, "title"),
        _link(feed),
        complete=is_export,
        exported=_updated(feed) if is_export else None,
        total=_count(xml.text_of(feed, "totalResults")),
        others=others,
    )


def read_json(document: Any) -> Listing:
    feed = document["feed"]
    return Listing(
        FEED,
        [_read_json_entry(item) for item in dig_list(feed, "entry")],
        dig_text(feed, "title", "$t"),
        _json_link(feed),
        total=_count(dig_text(feed, "openSearch$totalResults", "$t")),
    )


def _read_json_entry(item: Any) -> Entry:
    url, html = _json_link(item), dig_text(item, "content", "$t")
    return Entry(
        url,
        dig_text(item, "title", "$t"),
        html or dig_text(item, "summary", "$t"),
        date=read_date(dig_text(item, "published", "$t")),
        tags=[
            dig_text(category, "term")
            for category in dig_list(item, "category")
            if not _is_kind(dig_text(category, "scheme"))
        ],
        source_id=dig_text(item, "id", "$t"),
        withheld="draft" if dig_text(item, "app$control", "app$draft", "$t") == "yes" else "",
        is_excerpt=dig(item, "content") is None or is_cut_short(html, url),
    )


def _read_takeout(feed: etree._Element, site_url: str, settings_csv: bytes) -> Listing:
    rows = csv.DictReader(settings_csv.decode("utf-8-sig", "replace").splitlines(keepends=True))
    try:
        settings = next(rows, {})
    except csv.Error as error:
        raise UserError(f"settings.csv cannot be read: {error}") from error
    _require_public(settings.get("blog_read_access_mode") or "PUBLIC")
    if not site_url and settings.get("blog_publishing_mode") == "BLOGSPOT":
        name = settings.get("blog_subdomain")
        site_url = f"https://{name}.blogspot.com" if name else ""
    entries, others = [], Counter[str]()
    for element in xml.children(feed, "entry"):
        if (kind := xml.text_of(element, "type").lower()) != "post":
            others[kind] += 1
            continue
        path = xml.text_of(element, "filename")
        entry = _read_entry(element, path and f"{site_url.rstrip('/')}/{path.lstrip('/')}")
        if (status := xml.text_of(element, "status").lower()) != "live":
            entry.withheld = status or "not live"
        entries.append(entry)
    live = [entry for entry in entries if not entry.withheld]
    if live and not any(entry.url for entry in live):
        raise UserError(
            "This Takeout archive has no file names, so its posts' addresses are unknown. "
            "Make a new archive, or import the blog by its address."
        )
    if not site_url:
        raise UserError(f"This Takeout archive does not name the blog's domain: {NEEDS_SITE_URL}.")
    title = xml.text_of(feed, "title")
    return Listing(
        "Blogger Takeout",
        entries,
        title,
        site_url,
        complete=True,
        exported=_updated(feed),
        others=others,
    )


def _read_entry(element: etree._Element, url: str) -> Entry:
    title, html = xml.text_of(element, "title"), xml.text_of(element, "content")
    is_html = any(each.get("type") == "html" for each in xml.children(element, "title"))
    return Entry(
        url,
        plain_line(title) if is_html else title,
        html or xml.text_of(element, "summary"),
        date=read_date(xml.text_of(element, "published")),
        tags=[
            category.get("term", "")
            for category in xml.children(element, "category")
            if not _is_kind(category.get("scheme", ""))
        ],
        source_id=xml.text_of(element, "id"),
        is_excerpt=not xml.children(element, "content") or is_cut_short(html, url),
        line=element.sourceline,
    )


def _updated(feed: etree._Element) -> datetime | None:
    """The last change to the blog. Its exports do not say when they were made."""
    dates = (read_date(xml.text_of(each, "updated")) for each in (feed, *feed))
    return max((with_zone(date) for date in dates if date), default=None)


def _require_public(mode: str) -> None:
    if mode != "PUBLIC":
        raise PrivateBlogError(f"its reader access is {mode}")


def _is_kind(scheme: str) -> bool:
    return scheme.endswith("#kind")


def _link(element: etree._Element) -> str:
    links = (link for link in xml.children(element, "link") if link.get("rel") == "alternate")
    return next((link.get("href", "") for link in links), "")


def _json_link(item: Any) -> str:
    links = (link for link in dig_list(item, "link") if dig_text(link, "rel") == "alternate")
    return dig_text(next(links, None), "href")


def _count(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 10 else None
