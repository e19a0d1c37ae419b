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
LEADING_ARTICLE = re.compile(r"(?:the|an?|l[ae]s?|el|il|der|die|das)\s+|l['’]", re.IGNORECASE)
SUBTITLE_MARK = re.compile(r":\s+|\s+[-–—]\s+")
# Letters whose stroke or ligature Unicode does not take for an accent.
PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


def words(title: str) -> list[str]:
    """In lower case, with no accents or punctuation."""
    letters = unicodedata.normalize("NFKD", title.replace("&", " and ").casefold())
    return re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f'’]", "", letters))


def plain_words(title: str) -> list[str]:
    return [word.translate(PLAIN_LETTERS) for word in words(title)]


def title_key(title: str) -> str:
    return "".join(plain_words(_in_reading_order(title))) or title


def loose_key(title: str) -> str:
    """A key without the article, which people leave out."""
    title = _in_reading_order(title)
    article = LEADING_ARTICLE.match(title)
    return title_key(title[article.end() :] if article else title)


def titles_in(listed: str) -> list[str]:
    """Each of the titles that a catalogue's title holds, without the year."""
    title = YEAR_IN_TITLE.sub("", listed).strip()
    titles = [title]
    while match := OTHER_TITLE.fullmatch(title):
        title = match[1]
        titles += match.groups()
    return [_in_reading_order(title) for title in titles if title]


def catalogue_keys(listed: str) -> set[str]:
    return set(map(title_key, titles_in(listed)))


def loose_keys(listed: str) -> set[str]:
    """Also of each side of a colon or dash: "Léon" is what people call "Léon: The Professional"."""
    held = titles_in(listed)
    return set(map(loose_key, held + [part for each in held for part in SUBTITLE_MARK.split(each)]))


def _in_reading_order(title: str) -> str:
    match = TRAILING_ARTICLE.fullmatch(title.strip())
    return f"{match[2]} {match[1]}{match[3] or ''}" if match else title.strip()
