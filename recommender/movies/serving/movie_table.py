"""The recommender's movies: their ids, and the details that answers show and filters test."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import filterfalse
from typing import Any

import numpy as np

from recommender.movies.engine.labels import Labels
from recommender.movies.serving.details import MovieDetails, PackedDetails, day_number
from recommender.movies.serving.ids import IdTable, as_id, pack_ids
from recsite.ml.arrays import grown

PREFIX = "details."


def pack_movies(ids: Sequence[str], details: Sequence[MovieDetails]) -> dict[str, np.ndarray]:
    """The arrays of a `MovieTable` that numbers the movies in order."""
    return pack_ids(ids, "movie") | PackedDetails.of(details).to_arrays(PREFIX)


class MovieTable(IdTable):
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        super().__init__(arrays, "movie")
        self._details = packed = PackedDetails.from_arrays(arrays, PREFIX)
        self._described: dict[int, MovieDetails] = {}
        self.genres, self.tags = Labels(packed.genres), Labels(packed.tags)
        self._years, self._released = packed.years.copy(), packed.released.copy()
        self._available = packed.available.copy()
        self._merged_into = {
            old: movie
            for movie in packed.with_merged_ids.tolist()
            for old in packed[movie].merged_ids
        }
        # For others to keep what they work out from the table. Any change empties it.
        self.derived: dict[object, Any] = {}

    @property
    def changed(self) -> bool:
        return super().changed or bool(self._described)

    @property
    def years(self) -> np.ndarray:
        """By number. Zero if unknown."""
        return self._years[: self.end]

    @property
    def released(self) -> np.ndarray:
        """By number: a date's ordinal, or zero."""
        return self._released[: self.end]

    def offered(self) -> np.ndarray:
        """New flags, by number: whether the movie is there, is available, and is no duplicate."""
        flags = self._available[: self.end].copy()
        flags[[self._by_id[old] for old in self._merged_into if old in self._by_id]] = False
        return flags

    # Movies are few, and each answer or write names dozens, so each process decodes the ids once.

    @cached_property
    def ids(self) -> np.ndarray:
        """By number. The last entry is spare, and None."""
        return np.array([*self.all(), None], object)

    @cached_property
    def _by_id(self) -> dict[str, int]:
        return {movie: number for number, movie in enumerate(self.ids[:-1].tolist())}

    def named(self, movie: str) -> int | None:
        """The number of the movie that has this id, or that the id was merged into."""
        key = as_id(movie)
        return self._merged_into.get(key, self._by_id.get(key))

    def add_all(self, movies: list[str]) -> list[int]:
        """Each movie's number, which is new if the movie is."""
        by_id = self._by_id
        for movie in filterfalse(by_id.__contains__, movies):
            number = by_id[movie] = self.add(movie)
            self.ids = grown(self.ids, number + 2)
            self.ids[number], self.ids[-1] = movie, None
            self._years, self._released, self._available = (
                grown(column, number + 1)
                for column in (self._years, self._released, self._available)
            )
            self._available[number] = True
            self.derived.clear()
        return list(map(by_id.__getitem__, movies))

    def remove(self, number: int) -> None:
        self.describe(number, MovieDetails(available=False))
        self._by_id.pop(self[number])
        super().remove(number)
        self.derived.clear()

    def details(self, number: int) -> MovieDetails:
        return self._described.get(number) or self._details[number]

    def describe(self, number: int, details: MovieDetails) -> None:
        before = self.details(number)
        if details == before:
            return
        self._described[number] = details
        self._years[number], self._available[number] = details.year or 0, details.available
        self._released[number] = day_number(details.released)
        self.genres.set(number, details.genres)
        self.tags.set(number, details.tags)
        for old in before.merged_ids:
            if self._merged_into.get(old) == number:
                del self._merged_into[old]
        self._merged_into |= dict.fromkeys(details.merged_ids, number)
        self.derived.clear()
