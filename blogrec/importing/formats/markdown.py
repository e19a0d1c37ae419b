"""The prose and code of a Markdown post, without its markup or its generator's shortcodes.

Ranking needs the words and not the layout, so this is a few substitutions. A full parser takes
longer than all of the ranking.
"""

import re
from html import escape
from pathlib import PurePath

SUFFIXES = (".md", ".markdown", ".mdown", ".mkd", ".mdx", ".mdoc", ".rmd", ".qmd")
_ABOUT_THE_FOLDER = ("readme", "license", "licence", "changelog", "contributing")


def _between(opening: str, closing: str, most: int = 2000) -> str:
    """The search gives up at the next opening, so many that never close cost no more than one."""
    return rf"{opening}((?:(?!{opening})[\s\S]){{0,{most}}}?){closing}"


# Every pattern starts with a fixed character, which the search can skip to.
_FENCED = re.compile(
    r"\n[ \t>]*(`{3,}|~{3,})[^\n`]*((?:\n.*)*?)(?:\n[ \t>]*\1[`~]*[ \t]*(?=\n)|\Z)"
)
_INDENTED = re.compile(r"\n((?:\n(?: {4}|\t).*)(?:\n+(?: {4}|\t).*)*)")
# What is indented under a list, HTML or a shortcode goes on with it, and is no listing.
_GOES_ON = re.compile(r"\s|[-*+:] |\d+[.)] |[<{]|!!!|\[\^")
_HIGHLIGHTED = re.compile(
    _between(
        r"\{[{%][<%-]?\s*(?:highlight|codeblock)\b[^}]{0,200}\}\}?",
        r"\{[{%][<%-]?\s*(?:/\s*|end)(?:highlight|codeblock)[^}]{0,9}\}\}?",
        most=50_000,
    )
)
_INLINE_CODE = re.compile(r"`(`?)([^`\n]+)\1`")
_UNREAD = re.compile(
    "|".join(
        [
            _between(r"\{%-?\s*comment\s*-?%\}", r"\{%-?\s*endcomment\s*-?%\}", most=50_000),
            _between(r"\{\{[<%]", r"[>%]\}\}"),  # Hugo's shortcodes.
            _between(r"\{%", r"%\}"),  # Liquid, Nunjucks and Tera.
            _between(r"\{\{", r"\}\}"),
            _between(r"\{#", r"#\}"),
            _between(r"\{/\*", r"\*/\}"),  # MDX's comments.
            r"\{:?\s?[.#:][^{}\n]{0,200}\}",  # Attribute lists.
        ]
    )
)
_UNREAD_LINE = re.compile(
    r"\n(?: {0,3}\[[^\]^\n][^\]\n]*\]:[ \t]+\S.*"  # A link's definition.
    r"|import (?:[\w*, ]{0,200}(?:\{[^{}]*\} )?from )?['\"].*"  # MDX's modules.
    r"|export (?:const \w+ =|default \w+(?=;|\n| \w+\()).*"
    r"|:::+.*)"
)
_TARGET = r"\((?:[^()\n]++|\([^()\n]*+\))*+\)"
_PICTURE = re.compile(rf"!\[[^\]]{{0,500}}\](?:{_TARGET}|\[[^\]\n]{{0,200}}\])")
_LINK_TARGET = re.compile(rf"\](?:{_TARGET}|\[[^\]\n]{{0,200}}\])")
_AUTOLINK = re.compile(r"<https?://[^<>\s]*>")
_NOT_A_TAG = re.compile(r"<(?!/?[A-Za-z][\w:.-]*+(?:\s[^<>]*+)?/?>|!--)")


def is_post_file(path: PurePath) -> bool:
    return path.suffix.lower() in SUFFIXES and path.stem.lower() not in _ABOUT_THE_FOLDER


def to_html(markdown: str) -> str:
    """HTML with the same words and code. Emphasis marks stay, since they are in no word."""
    listings: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        listings.append(f"<pre>{escape(match[match.lastindex or 0], quote=False)}</pre>")
        return "\n"

    def set_aside_if_code(match: re.Match[str]) -> str:
        above = match.string[max(match.start() - 2000, 0) : match.start()]
        is_code = not _GOES_ON.match(above.rstrip().rpartition("\n")[2])
        return set_aside(match) if is_code else match[0]

    text = _FENCED.sub(set_aside, "\n" + markdown.replace("\r\n", "\n") + "\n")
    text = _INDENTED.sub(set_aside_if_code, _HIGHLIGHTED.sub(set_aside, text))
    text = _INLINE_CODE.sub(_as_text, text)
    for pattern in (_UNREAD, _PICTURE, _AUTOLINK):
        text = pattern.sub(" ", text)
    text = _LINK_TARGET.sub("]", _UNREAD_LINE.sub("\n", text))
    # Brackets would make a link's words look like one of WordPress's shortcodes.
    text = _NOT_A_TAG.sub("&lt;", text).replace("[", " ").replace("]", " ")
    return "".join([*listings, text])


def _as_text(match: re.Match[str]) -> str:
    return escape(match[2], quote=False).replace("{", " ").replace("]", " ")
