"""From a post as its source gives it to one that can be stored."""

import re
import unicodedata
from hashlib import blake2b

from django.utils.text import Truncator

from blogrec import limits
from blogrec.importing.formats.dates import with_zone
from blogrec.importing.formats.markup import Body, read_body
from blogrec.importing.formats.records import Entry
from blogrec.models import Blog, Post
from blogrec.serving.addresses import Address, web_url
from recsite.core.limits import TITLE_LENGTH, URL_LENGTH

_DEFAULT_TAGS = ("", "uncategorized", "uncategorised")


def digest_of(entry: Entry) -> str:
    date = entry.date and with_zone(entry.date).timestamp()
    details = (entry.title, date, list(entry.tags), entry.image, entry.language, entry.members_only)
    content = f"{entry.url} {details!r} {entry.html} {entry.text}"
    return blake2b(content.encode(errors="replace"), digest_size=16).hexdigest()


def make_post(
    blog: Blog, entry: Entry, digest: str, origin: str, hosts: set[str]
) -> tuple[Post, Body]:
    address = Address.of(entry.url)
    body = (
        read_body(entry.html[: limits.PAGE_BYTES]) if entry.html else Body(entry.text, "", [], "")
    )
    if entry.members_only:
        body = Body("", "", [], "")
    ours = re.compile("|".join(map(re.escape, [address.host, *hosts])))
    links = [
        (clean_text(href[:URL_LENGTH]), clean_text(words[:TITLE_LENGTH]))
        for href, words in body.links
        if not href.startswith("#") and ("//" not in href or ours.search(href))
    ]
    body = Body(
        clean_text(body.text), clean_text(body.code), links[: limits.LINKS_PER_POST], body.image
    )
    post = Post(
        blog=blog,
        url=entry.url,
        key=address.key,
        title=one_line(entry.title) or Truncator(one_line(body.text)).chars(80),
        date=entry.date and with_zone(entry.date),
        utc_offset=offset_of(entry),
        image=web_url(entry.image or body.image, entry.url),
        tags=tags_of(entry),
        language=_language(entry.language),
        locale=locale_of(entry),
        origin=origin,
        source_id=entry.source_id,
        digest=digest,
        is_excerpt=entry.is_excerpt,
    )
    return post, body


def tags_of(entry: Entry) -> list[str]:
    tags = (tag for each in entry.tags if (tag := one_line(each)).lower() not in _DEFAULT_TAGS)
    return list(dict.fromkeys(tags))[: limits.TAGS_PER_POST]


def offset_of(entry: Entry) -> int:
    offset = entry.date and entry.date.utcoffset()
    return round(offset.total_seconds() / 60) if offset else 0


def locale_of(entry: Entry) -> str:
    return one_line(entry.language or entry.locale).lower().replace("_", "-")[:12]


def _language(stated: str) -> str:
    """Regions do not count, except that Chinese has two scripts."""
    language, *rest = re.split("[-_]", one_line(stated).lower())
    if language == "zh" and {"hant", "tw", "hk", "mo"} & set(rest):
        return "zh-hant"
    return "no" if language in ("nb", "nn") else language[:12]


def clean_text(text: str) -> str:
    """Without NULs and broken characters, which a database cannot hold."""
    text = text[: limits.POST_CHARACTERS].replace("\0", "")
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text.encode(errors="ignore").decode())


def one_line(text: str) -> str:
    return " ".join(clean_text(text[: 4 * TITLE_LENGTH]).split())[:TITLE_LENGTH]
