"""Reads XML that may be untidy, but never expands an entity."""

import re
from io import BytesIO

from lxml import etree

from recsite.core.errors import UserError

_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))
_OPTIONS = {"recover": True, "resolve_entities": False, "huge_tree": True, "remove_comments": True}
_PHP_PREAMBLE = re.compile(
    rb"(?:(?!<html|<!doctype html).){1,16000}?(?=<\?xml|<rss[\s>])", re.I | re.S
)
_XML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml|!--|!DOCTYPE|rss|feed|rdf|urlset|sitemap)")


def without_php_notices(data: bytes) -> bytes:
    """A faulty plugin prints its complaints before the document, or after it."""
    if not _XML_START.match(data) and (preamble := _PHP_PREAMBLE.match(data)):
        data = data[preamble.end() :]
    end = data.rfind(b"</rss>", -16_000)
    # Only PHP's own words are cut, as two exports in one file must not pass for the first alone.
    is_followed = end > 0 and re.search(rb"on line (<b>)?\d+", data[end:])
    return data[: end + len(b"</rss>")] if is_followed else data


def root_name(data: bytes) -> str:
    """The root element's name, or "" for what is not XML. Refuses declared entities."""
    try:
        _, root = next(etree.iterparse(BytesIO(_tidy(data)), events=("start",), **_OPTIONS))
    except etree.XMLSyntaxError, StopIteration:
        return ""
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise UserError("The XML declares entities, which are refused as unsafe.")
    return name_of(root)


def parse(data: bytes) -> etree._Element:
    """An undeclared prefix is let through. Broken XML is not, as it may have lost a draft flag."""
    if not root_name(data):
        raise UserError("This is not XML.")
    parser = etree.XMLParser(**_OPTIONS)
    root = etree.fromstring(_tidy(data), parser)
    for error in parser.error_log.filter_from_fatals():
        raise UserError(f"The XML is broken or cut short at line {error.line}: {error.message}")
    return root


def name_of(element: etree._Element) -> str:
    """The name without its namespace, which varies between exports and is not always declared."""
    tag = element.tag
    return tag.rpartition("}")[2].rpartition(":")[2] if isinstance(tag, str) else ""


def children(element: etree._Element, name: str) -> list[etree._Element]:
    return [child for child in element if name_of(child) == name]


def text_of(element: etree._Element, *path: str) -> str:
    for name in path:
        if not (found := children(element, name)):
            return ""
        element = found[0]
    return "".join(element.itertext()).strip()


def _tidy(data: bytes) -> bytes:
    """PHP sites put blank lines before the declaration, and pasted text has control characters."""
    is_wide = b"\0" in data[:4]
    return data if is_wide else data.translate(None, _CONTROLS).lstrip()
