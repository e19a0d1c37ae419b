"""The documents of Ghost's two editors, for a post that was exported without its HTML."""

import json
from html import escape
from typing import Any

from blogrec.importing.formats.records import dig, dig_list, dig_text
lazy from blogrec.importing.formats.markdown import to_html as from_markdown

_MOBILEDOC_TEXT, _MOBILEDOC_LIST, _MOBILEDOC_CARD = 1, 3, 10


def to_html(lexical: str, mobiledoc: str) -> str:
    """Enough HTML to give its text, code and first picture. Empty if it cannot be read."""
    try:
        if lexical:
            return _lexical(dig(json.loads(lexical), "root"))
        return _mobiledoc(json.loads(mobiledoc))
    except ValueError, RecursionError:
        return ""


def _lexical(node: Any) -> str:
    if "text" in dig_text(node, "type") and dig(node, "children") is None:
        return escape(dig_text(node, "text"))
    if dig(node, "children") is None:
        return _card(dig_text(node, "type"), node)
    inside = "".join(map(_lexical, dig_list(node, "children")))
    if dig(node, "type") == "link":
        return f'<a href="{escape(dig_text(node, "url"))}">{inside}</a>'
    return f"<div>{inside}</div>"


def _mobiledoc(document: Any) -> str:
    parts = []
    for section in dig_list(document, "sections"):
        if dig(section, 0) == _MOBILEDOC_CARD:
            card = dig(document, "cards", dig(section, 1))
            parts.append(_card(dig_text(card, 0), dig(card, 1)))
        elif dig(section, 0) == _MOBILEDOC_TEXT:
            parts.append(_markers(dig_list(section, 2)))
        elif dig(section, 0) == _MOBILEDOC_LIST:
            parts += map(_markers, dig_list(section, 2))
    return "".join(parts)


def _markers(markers: Any) -> str:
    """A marker is a run of text or, where it has a number in place of text, a line break."""
    runs = (dig(marker, 3) for marker in dig_list([markers], 0))
    return f"<p>{''.join(escape(run) if isinstance(run, str) else ' ' for run in runs)}</p>"


def _card(kind: str, card: Any) -> str:
    """Cards for e-mail, and those that only members see, give nothing."""
    shown = (dig(card, "visibility", "web", "nonMember"), dig(card, "visibility", "showOnWeb"))
    if any(each is False for each in shown):
        return ""
    match kind.removeprefix("card-"):
        case "markdown":
            return from_markdown(dig_text(card, "markdown"))
        case "html":
            return dig_text(card, "html")
        case "code" | "codeblock":
            return f"<pre>{escape(dig_text(card, 'code'))}</pre>"
        case "image":
            return f'<img src="{escape(dig_text(card, "src"))}">{dig_text(card, "caption")}'
    return f"<p>{dig_text(card, 'calloutText')} {dig_text(card, 'content')}</p>"
