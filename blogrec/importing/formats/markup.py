"""Turns a post's HTML into its text, links and first picture."""

import re
from html import escape, unescape
from typing import NamedTuple

from lxml import etree

from blogrec.serving.addresses import Address

_UNREAD = ("script", "style", "template", "noscript", "svg")
# WordPress's exports leave shortcodes in the text, and any plugin may define more.
_BRACKETED = re.compile(r"\[(/?)([a-zA-Z][\w-]{0,60})((?:\s[^\[\]]{0,5000})?/?)\]")
_OWN_SHORTCODES = ("caption", "gallery", "embed", "audio", "video", "playlist")
_ATTRIBUTE = re.compile(r"\s[\w-]+=\S")
_ENTITY = re.compile(r"&#?\w{2,30};")
_TEXTS = etree.XPath("//text()", smart_strings=False)
_LINE_BREAK = re.compile(r"<br\b", re.IGNORECASE)
_MORE_LINK = re.compile(r"""href=["']([^"'#]+)#more(?:-\d+)?["']""")


class Body(NamedTuple):
    text: str
    code: str  # Kept apart, since it says nothing of the language that a post is written in.
    links: list[tuple[str, str]]  # Each address as written, and the words that carry it.
    image: str


def read_body(html: str) -> Body:
    root = _parse(html)
    if root is None:
        return Body("", "", [], "")
    links, listings, image = [], [], ""
    for element in root.iter("a", "pre", "img"):
        if element.tag == "a":
            if address := element.get("href"):
                words = " ".join(element.itertext()) if len(element) else element.text
                links.append((address, words or ""))
        elif element.tag == "pre":
            listings.append(element)
        elif not image:
            image = _picture(element)
    code = []
    for listing in listings:
        code.append(etree.tostring(listing, method="text", encoding="unicode", with_tail=False))
        listing.clear(keep_tail=True)
    text = _without_shortcodes(" ".join(_TEXTS(root)))
    return Body(text.strip(), "\n".join(code), links, image)


def write_body(body: Body) -> str:
    """HTML that `read_body` reads as this text, code and links."""
    parts, rest = [], body.text
    for address, words in body.links:
        before, found, after = rest.partition(words) if words and words in rest else ("", "", rest)
        parts.append(f'{escape(before)}<a href="{escape(address)}">{escape(found)}</a>')
        rest = after
    code = f"<pre>{escape(body.code)}</pre>" if body.code else ""
    return f"<p>{''.join(parts)}{escape(rest)}</p>{code}"


def plain_line(html: str) -> str:
    """The text of a title or name that is written in HTML."""
    if "<" not in html and "&" not in html:
        return html
    root = _parse(_LINE_BREAK.sub(" <br", html))
    return "" if root is None else "".join(root.itertext())


def without_entities(text: str) -> str:
    """For a title that should be plain text, but which its blog has escaped as if for HTML."""
    return _ENTITY.sub(lambda entity: unescape(entity[0]), text)


def is_cut_short(html: str, url: str) -> bool:
    """Whether a feed stops at the post's jump break, with a link to the rest of it."""
    return any(Address.of(link) == Address.of(url) for link in _MORE_LINK.findall(html[-3000:]))


def _without_shortcodes(text: str) -> str:
    """What is in brackets stays, as [sic] does, unless it has attributes or a closing twin."""
    closed = {name for slash, name, _ in _BRACKETED.findall(text) if slash}

    def replace(match: re.Match[str]) -> str:
        _, name, rest = match.groups()
        # An index, as in row[last_seen], follows a word.
        is_alone = not rest.strip(" /") and not text[match.start() - 1 : match.start()].isalnum()
        is_code = _ATTRIBUTE.search(rest) or (is_alone and "_" in name)
        return " " if is_code or name in closed or name in _OWN_SHORTCODES else match[0]

    return _BRACKETED.sub(replace, text)


def _parse(html: str) -> etree._Element | None:
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, collect_ids=False, huge_tree=True
    )
    root = etree.fromstring(html.encode(errors="replace"), parser)
    if root is not None:
        etree.strip_elements(root, *_UNREAD, with_tail=False)
    return root


def _picture(image: etree._Element) -> str:
    """An image's address, unless it is an icon, an emoji or a tracking pixel."""
    sizes = (image.get("width", ""), image.get("height", ""))
    if any(size.isdecimal() and len(size) < 3 and int(size) < 50 for size in sizes):
        return ""
    address = image.get("data-src") or image.get("src") or ""
    decoration = any(name in image.get("class", "") for name in ("emoji", "smiley"))
    return "" if decoration or address.startswith("data:") else address
