"""A movie's details, in the one form that is stored. Each parser raises ValueError."""

import re
from collections.abc import Callable, Iterable
from datetime import date
from typing import Any
from urllib.parse import urlsplit

from recommender.movies import limits
from recsite.core.limits import TITLE_LENGTH, URL_LENGTH

YEAR_IN_TITLE = re.compile(r"\((1[89]\d\d|2[01]\d\d)(?:[-–]\d{0,4})?\)\s*$")
NO_GENRE = ("", "(no genres listed)", "unknown")
TRUTH_WORDS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "available"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "unavailable"), False),
}


def parse_title(text: str) -> str:
    if len(text) > TITLE_LENGTH:
        raise ValueError(text)
    return text


def year_in_title(title: str) -> int | None:
    return int(match[1]) if (match := YEAR_IN_TITLE.search(title)) else None


def parse_year(text: str) -> int:
    """Also takes a spreadsheet's `1,999.0`, and a whole date."""
    if match := re.fullmatch(r"([12])[,. '’\u00a0\u202f]?(\d{3})([.,]0+|-\d\d-\d\d.*)?", text):
        return int(match[1] + match[2])
    raise ValueError(text)


def parse_released(text: str) -> date:
    """The day of an ISO 8601 date or time, in its own zone."""
    if match := re.fullmatch(r"([12]\d{3}-\d\d-\d\d)([T ]\d.*)?", text):
        return date.fromisoformat(match[1])
    raise ValueError(text)


def parse_available(text: str) -> bool:
    if (available := TRUTH_WORDS.get(text.lower())) is None:
        raise ValueError(text)
    return available


def parse_tags(text: str) -> str:
    """Only "|" separates tags, since a name may hold a comma."""
    by_folded: dict[str, str] = {}
    for tag in filter(None, map(str.strip, text.split("|"))):
        by_folded.setdefault(tag.casefold(), tag)
    if len(by_folded) > limits.TAGS or len(text) > limits.TAG_CHARACTERS:
        raise ValueError(text)
    return "|".join(by_folded.values())


def parse_genres(text: str) -> str:
    return join_genres(text.split("|") if "|" in text else re.split("[,;]", text))


def join_genres(genres: Iterable[str]) -> str:
    names = (name.strip() for genre in genres for name in genre.split("|"))
    return parse_title("|".join(dict.fromkeys(name for name in names if name not in NO_GENRE)))


def parse_imdb_id(text: str) -> str:
    """MovieLens leaves out the `tt`, and a spreadsheet the zeros."""
    if match := re.fullmatch(r"(?:tt)?([0-9]{1,10})(?:\.0)?", text, re.IGNORECASE):
        return f"tt{int(match[1]):07}"
    raise ValueError(text)


def parse_url(text: str) -> str:
    if len(text) > URL_LENGTH or urlsplit(text).scheme not in ("http", "https", ""):
        raise ValueError(text)
    return text


# Each detail's parser, and what its text must be.
PARSERS: dict[str, tuple[Callable[[str], Any], str]] = {
    "title": (parse_title, f"a title of up to {TITLE_LENGTH} characters"),
    "year": (parse_year, "a year"),
    "genres": (parse_genres, f"a list of up to {TITLE_LENGTH} characters"),
    "imdb_id": (parse_imdb_id, "an IMDb id, like tt0133093"),
    "url": (parse_url, "a web address"),
    "image": (parse_url, "a web address"),
    "tags": (
        parse_tags,
        f"a list of up to {limits.TAGS} tags and {limits.TAG_CHARACTERS:,} characters",
    ),
    "released": (parse_released, "a date, like 1999-03-31"),
    "available": (parse_available, "true or false"),
}


def parse_all(given: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """Details as they are stored, and a message for each that is wrong. Other entries are kept."""
    parsed, faults = dict(given), {}
    for name, (parse, meaning) in PARSERS.items():
        try:
            if given.get(name):
                parsed[name] = parse(str(given[name]))
        except ValueError:
            faults[name] = f"This is not {meaning}."
    if "year" not in given and (year := year_in_title(given.get("title", ""))):
        parsed["year"] = year
    return parsed, faults
