"""Sitemaps and sitemap indexes."""

import zlib
from typing import NamedTuple
from urllib.parse import urljoin

from blogrec.importing.formats import xml
from blogrec.importing.formats.detection import FEED_ROOTS, first_character
from blogrec.serving.addresses import link_url, off_localhost, web_url
from recsite.core.errors import TooLargeError, UserError
from recsite.core.limits import FETCH_BYTES, MB

ROOTS = ("urlset", "sitemapindex")


class Sitemap(NamedTuple):
    pages: dict[str, str]  # Each address, and when the sitemap says that it last changed.
    sitemaps: list[str]


def unzip(data: bytes) -> bytes:
    """A `.gz` sitemap arrives compressed as a file, not as an HTTP encoding."""
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        data = zlib.decompressobj(wbits=31).decompress(data, FETCH_BYTES + 1)
    except zlib.error as error:
        raise UserError("The gzip data is damaged.") from error
    if len(data) > FETCH_BYTES:
        raise TooLargeError(f"It unpacks to more than {FETCH_BYTES // MB} MB.")
    return data


def read_sitemap(data: bytes, url: str) -> Sitemap:
    """The protocol also allows a text file of addresses, and a feed."""
    data = unzip(data)
    if first_character(data) == "h":
        lines = data.decode("utf-8-sig", "replace").splitlines()
        return Sitemap(dict.fromkeys(filter(None, map(web_url, lines)), ""), [])
    root = xml.parse(xml.without_php_notices(data))
    if xml.name_of(root) in FEED_ROOTS:
        # It has only the latest posts, and one that drops off it has not been unlisted.
        return Sitemap({}, [])
    if xml.name_of(root) not in ROOTS:
        raise UserError(f"{url} is not a sitemap.")

    def listed(name: str) -> dict[str, str]:
        return {
            off_localhost(address, urljoin(url, "/")): xml.text_of(element, "lastmod")
            for element in xml.children(root, name)
            if (address := link_url(xml.text_of(element, "loc"), url))
        }

    return Sitemap(listed("url"), list(listed("sitemap")))
