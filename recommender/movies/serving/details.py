"""What is known of a movie apart from its likes, and how a snapshot holds it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np

from recommender.movies import limits
from recommender.movies.engine.labels import LabelIndex, label_key
from recommender.movies.serving.ids import as_ids
from recsite.ml.bundles import Array, ArrayBundle

# Bytes that UTF-8 never uses.
BETWEEN_FIELDS, BETWEEN_NAMES = b"\xff", b"\xfe"


class MovieDetails(NamedTuple):
    title: str = ""
    year: int | None = None
    genres: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    released: date | None = None
    available: bool = True
    url: str = ""
    image: str = ""
    merged_ids: tuple[str, ...] = ()  # of duplicates, which now name this movie


def checked_details(
    title: str = "",
    year: int | None = None,
    genres: Iterable[str] = (),
    tags: Iterable[str] = (),
    released: date | str | None = None,
    available: bool = True,
    url: str = "",
    image: str = "",
    merged_ids: Iterable[str] = (),
) -> MovieDetails:
    if year is not None and year not in range(1, limits.YEAR + 1):
        raise ValueError(f"A year is a whole number from 1 to {limits.YEAR}, not {year!r}.")
    if not all(isinstance(text, str) for text in (title, url, image)):
        raise TypeError(f"A title, URL and image are text, not {(title, url, image)!r}.")
    day = None if released is None else _checked_day(released)
    return MovieDetails(
        title,
        int(year) if year else day.year if day else None,
        label_names(genres),
        label_names(tags),
        day,
        bool(available),
        url,
        image,
        tuple(sorted(as_ids(merged_ids))),
    )


def label_names(given: Iterable[str] | None) -> tuple[str, ...]:
    """Each genre or tag once, as it was first spelled. One name may stand alone."""
    by_key: dict[str, str] = {}
    for name in [given] if isinstance(given, str) else () if given is None else given:
        by_key.setdefault(label_key(name), name.strip())
    return tuple(filter(None, by_key.values()))


def _checked_day(released: date | str) -> date:
    try:
        day = released if isinstance(released, date) else date.fromisoformat(released)
    except TypeError, ValueError:
        raise ValueError(f"released is a date, like 1999-03-31, not {released!r}.") from None
    return date(day.year, day.month, day.day)


@dataclass(frozen=True)
class PackedDetails(ArrayBundle):
    """Every movie's details, by number. Workers share the text, and decode what they show."""

    texts: Array
    text_starts: Array
    years: Array  # zero if unknown
    released: Array  # a date's ordinal, or zero
    available: Array
    with_merged_ids: Array  # the movies that have any
    genres: LabelIndex
    tags: LabelIndex

    @classmethod
    def of(cls, movies: Sequence[MovieDetails]) -> PackedDetails:
        texts = list(map(_encoded, movies))
        return cls(
            np.frombuffer(b"".join(texts), np.uint8),
            np.cumsum([0, *map(len, texts)]),
            np.array([movie.year or 0 for movie in movies], np.int32),
            np.array([day_number(movie.released) for movie in movies], np.int32),
            np.array([movie.available for movie in movies], np.bool_),
            np.flatnonzero([bool(movie.merged_ids) for movie in movies]),
            LabelIndex.of([movie.genres for movie in movies]),
            LabelIndex.of([movie.tags for movie in movies]),
        )

    def __getitem__(self, movie: int) -> MovieDetails:
        if movie >= len(self.years):
            return MovieDetails()
        text = self.texts[self.text_starts[movie] : self.text_starts[movie + 1]].tobytes()
        title, url, image, genres, tags, merged_ids = text.split(BETWEEN_FIELDS)
        day = int(self.released[movie])
        return MovieDetails(
            title.decode(),
            int(self.years[movie]) or None,
            _names(genres),
            _names(tags),
            date.fromordinal(day) if day else None,
            bool(self.available[movie]),
            url.decode(),
            image.decode(),
            _names(merged_ids),
        )


def day_number(day: date | None) -> int:
    return day.toordinal() if day else 0


def _encoded(movie: MovieDetails) -> bytes:
    lists = [movie.title], [movie.url], [movie.image], movie.genres, movie.tags, movie.merged_ids
    return BETWEEN_FIELDS.join(BETWEEN_NAMES.join(map(str.encode, names)) for names in lists)


def _names(text: bytes) -> tuple[str, ...]:
    return tuple(map(bytes.decode, text.split(BETWEEN_NAMES))) if text else ()
