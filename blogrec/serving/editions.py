"""A site's editions: the same blog, published again for each language under its own addresses."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

_CODE = r"[a-z]{2}(?:[-_][A-Za-z]{2,4})?"
# As in de.example.com, /de/, /blog/de/ or ?lang=de.
_IN_ADDRESS = re.compile(
    rf"https?://(?:(({_CODE})\.)[^/.]+\.|[^/]+(?:/[^/]+)??(/({_CODE}))/|.*([?&]lang=({_CODE}))\b)"
)


def find_editions(urls: Sequence[str], locales: Sequence[str]) -> list[str]:
    """For each post, the language code in its address, or "" for the site's main edition.

    /it/ may be Italian or a category, so a code counts only if the source marks the posts under
    it with a locale of their own, or if they repeat the addresses of other posts.
    """
    codes, rests = zip(*map(_split, urls), strict=True) if urls else ((), ())
    uses = Counter(rests)
    sizes = Counter(codes)
    repeats = Counter(code for code, rest in zip(codes, rests, strict=True) if uses[rest] > 1)
    marks = defaultdict(set)
    for code, locale in zip(codes, locales, strict=True):
        marks[code].update([locale] if locale else [])

    def is_edition(code: str) -> bool:
        elsewhere = set().union(*(marked for other, marked in marks.items() if other != code))
        is_marked = marks[code] and elsewhere and marks[code].isdisjoint(elsewhere)
        return bool(is_marked) or repeats[code] >= max(2, sizes[code] / 2)

    editions = set(filter(is_edition, sizes))
    return [code if code in editions else "" for code in codes]


def _split(url: str) -> tuple[str, str]:
    """The code in an address, and the address without it."""
    if not (match := _IN_ADDRESS.match(url)) or not (part := match.lastindex):
        return "", url
    return match[part + 1].lower(), url[: match.start(part)] + url[match.end(part) :]
