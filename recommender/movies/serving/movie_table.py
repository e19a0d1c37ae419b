"""The recommender's movies: their ids, and the details that answers show and filters test."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import filterfalse, pairwise
from typing import NamedTuple

import numpy as np

from recommender.movies import limits
from recommender.movies.engine.item_model.traits import Traits
from recommender.movies.serving.ids import IdTable, pack_ids
from recsite.ml.arrays import frozen, grown

REMEMBERED_FILTERS = 32


class MovieDetails(NamedTuple):
    title: str = ""
    year: int | None = None
    genres: tuple[str, ...] = ()


def checked_details(title: str, year: int | None, genres: Iterable[str]) -> MovieDetails:
    if year is not None and year not in range(1, limits.YEAR + 1):
        raise ValueError(f"A year is a whole number from 1 to {limits.YEAR}, not {year!r}.")
    return MovieDetails(title, year and int(year), genre_names(genres))


def genre_names(genres: Iterable[str]) -> tuple[str, ...]:
    """Genres as they are compared. One name may stand alone."""
    names = [genres] if isinstance(genres, str) else genres
    return tuple(sorted({name.strip().casefold() for name in names} - {""}))


def pack_movies(ids: Sequence[str], details: Sequence[MovieDetails]) -> dict[str, np.ndarray]:
    """The arrays of a `MovieTable` that numbers the movies in order."""
    titles = [movie.title.encode() for movie in details]
    kinds: dict[tuple[str, ...], int] = {(): 0}
    numbers = [kinds.setdefault(movie.genres, len(kinds)) for movie in details]
    return pack_ids(ids, "movie") | {
        "movie_titles": np.frombuffer(b"".join(titles), np.uint8),
        "movie_title_starts": np.cumsum([0, *map(len, titles)]),
        "movie_years": np.array([movie.year or 0 for movie in details], np.int32),
        "movie_kinds": np.array(numbers, np.int32),
        "movie_genres": np.frombuffer(json.dumps(list(kinds)).encode(), np.uint8),
    }


class MovieTable(IdTable):
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        super().__init__(arrays, "movie")
        self._titles, self._title_starts = arrays["movie_titles"], arrays["movie_title_starts"]
        self._years, self._kinds = arrays["movie_years"], arrays["movie_kinds"]
        self._kind_names = list(map(tuple, json.loads(arrays["movie_genres"].tobytes())))
        self._described: dict[int, MovieDetails] = {}
        self._traits: Traits | None = None
        self._allowed: dict[tuple[object, ...], np.ndarray] = {}

    @property
    def changed(self) -> bool:
        return super().changed or bool(self._described)

    # Movies are few, and each answer or write names dozens, so each process decodes them once.

    @cached_property
    def ids(self) -> np.ndarray:
        """By number. The last entry is spare, and None."""
        return np.array([*self.all(), None], object)

    @cached_property
    def titles(self) -> np.ndarray:
        text, spans = self._titles.tobytes(), pairwise(self._title_starts.tolist())
        return np.array([text[start:end].decode() for start, end in spans], object)

    @cached_property
    def _by_id(self) -> dict[str, int]:
        return {movie: number for number, movie in enumerate(self.ids[:-1].tolist())}

    def add_all(self, movies: list[str]) -> list[int]:
        """Each movie's number, which is new if the movie is."""
        by_id = self._by_id
        for movie in filterfalse(by_id.__contains__, movies):
            number = by_id[movie] = self.add(movie)
            self.ids, self.titles = grown(self.ids, number + 2), grown(self.titles, number + 1)
            self.ids[number], self.ids[-1], self.titles[number] = movie, None, ""
            self._forget()
        return list(map(by_id.__getitem__, movies))

    def remove(self, number: int) -> None:
        self._by_id.pop(self[number])
        super().remove(number)
        self._forget()

    def details(self, number: int) -> MovieDetails:
        if number in self._described or number >= len(self._years):
            return self._described.get(number, MovieDetails())
        year = int(self._years[number]) or None
        return MovieDetails(self.titles[number], year, self._kind_names[self._kinds[number]])

    def describe(self, number: int, details: MovieDetails) -> None:
        if details != self.details(number):
            self._described[number] = details
            self.titles[number] = details.title
            self._forget()

    def traits(self) -> Traits:
        if self._traits is None:
            added = self.end - len(self._years)
            years, kinds = np.pad(self._years, (0, added)), np.pad(self._kinds, (0, added))
            numbers = {names: kind for kind, names in enumerate(self._kind_names)}
            for number, details in self._described.items():
                years[number] = details.year or 0
                kinds[number] = numbers.setdefault(details.genres, len(numbers))
            self._genres = {
                name: column for column, name in enumerate(sorted(set().union(*numbers)))
            }
            kind_genres = np.zeros((len(numbers), len(self._genres)), np.bool_)
            for names, kind in numbers.items():
                kind_genres[kind, [self._genres[name] for name in names]] = True
            self._traits = Traits(years, kinds, kind_genres)
        return self._traits

    def allowed(self, genres: tuple[str, ...], first: int | None, last: int | None) -> np.ndarray:
        """A flag for each number: whether its movie is still there, and passes the filters."""
        key = genres, first, last
        flags = self._allowed.get(key)
        if flags is None:
            flags = np.zeros(self.end, np.bool_)
            flags[self.numbers()] = True
            if key != ((), None, None):
                traits = self.traits()
                columns = [self._genres[name] for name in genres if name in self._genres]
                flags &= traits.matching(columns if genres else None, first, last)
            if len(self._allowed) >= REMEMBERED_FILTERS:
                self._allowed.clear()
            flags = self._allowed[key] = frozen(flags)
        return flags

    def _forget(self) -> None:
        self._traits = None
        self._allowed.clear()
