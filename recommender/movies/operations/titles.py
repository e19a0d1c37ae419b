"""Titles in a form in which two spellings of one title are equal."""

import re
import unicodedata

from recommender.movies.operations.details import YEAR_IN_TITLE

# MovieLens puts the article last, and other titles in brackets: "Seven (a.k.a. Se7en) (1995)".
TRAILING_ARTICLE = re.compile(
    r"(.+), (the|an?|l[aeo]s?|l'|el|il|i|gli|une?|una|uno|de[nrt]?|die|das|eine?|het|en|os?|as)"
    r"(:.+)?",
    re.IGNORECASE,
)
OTHER_TITLE = re.compile(r"(.+?)\s*\((?:a\.?k\.?a\.?:? )?([^()]+)\)", re.IGNORECASE)


def words(title: str) -> list[str]:
    """In lower case, with no accents or punctuation."""
    letters = unicodedata.normalize("NFKD", title.replace("&", " and ").casefold())
    return re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f'’]", "", letters))


def title_key(title: str) -> str:
    if match := TRAILING_ARTICLE.fullmatch(title.strip()):
        title = f"{match[2]} {match[1]}{match[3] or ''}"
    return "".join(words(title)) or title


def catalogue_keys(title: str) -> set[str]:
    """A key for each of the titles that a catalogue's title holds."""
    title = YEAR_IN_TITLE.sub("", title).strip()
    titles = [title]
    while match := OTHER_TITLE.fullmatch(title):
        title = match[1]
        titles += match.groups()
    return set(map(title_key, titles)) - {""}
