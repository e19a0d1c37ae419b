"""Tells a document's format from its content, since names and media types are often wrong."""

import json
from collections.abc import Collection
from io import BytesIO
from typing import Any

from blogrec.importing.formats import blogger, feeds, ghost, plain, wordpress, xml
from blogrec.importing.formats.records import Listing, dig, dig_list, dig_text
from recsite.core.errors import UserError

FEED_ROOTS = ("rss", "feed", "RDF")


def first_character(data: bytes) -> str:
    """In any of the Unicode encodings."""
    return data[:4096].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1].decode("latin-1")


def read_document(
    data: bytes,
    site_url: str = "",
    url: str = "",
    content_type: str = "",
    settings_csv: bytes = b"",
    post_types: Collection[str] = (),
) -> Listing | None:
    """None unless it is XML or JSON that lists posts."""
    if first_character(data) in ("{", "["):
        return _read_json(data, site_url, url)
    data = xml.without_php_notices(data)
    if first_character(data) != "<" or (root := xml.root_name(data)) not in FEED_ROOTS:
        return None
    head = data[:16384].replace(b"\0", b"")
    if root == "rss" and b"wordpress.org/export/" in head.partition(b"<item")[0]:
        return wordpress.read_export(data, post_types)
    if root == "feed" and blogger.ID_PREFIX.encode() in head.partition(b"<entry")[0]:
        return blogger.read_atom(data, site_url, settings_csv)
    return feeds.read_xml(data, url or site_url, content_type)


def _read_json(data: bytes, site_url: str, url: str) -> Listing | None:
    try:
        document = json.loads(data)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return Listing("JSON Lines", plain.read_lines(BytesIO(error.doc.encode())))
        raise UserError(f"The JSON is broken at line {error.lineno}: {error.msg}.") from error
    except (ValueError, RecursionError) as error:
        raise UserError(f"The JSON cannot be read: {error}") from error
    return _read_parsed(document, site_url, url)


def _read_parsed(document: Any, site_url: str, url: str) -> Listing | None:
    items = document if isinstance(document, list) else [document]
    if not items or wordpress.is_api_post(items[0]):
        return wordpress.read_api(items)
    if dig(document, "feed", "id") or dig(document, "feed", "entry"):
        return blogger.read_json(document)
    if "jsonfeed.org" in dig_text(document, "version"):
        return feeds.read_json(document, url or site_url)
    if export := ghost.find_export(document):
        return ghost.read_export(export, site_url)
    if dig(document, "posts", 0, "slug") or dig(document, "meta", "pagination"):
        return ghost.read_api(document)
    items = dig_list(document, "posts") or items
    entries = [plain.read_object(item, number) for number, item in enumerate(items, 1)]
    return Listing("JSON", entries) if any(entry.url for entry in entries) else None
