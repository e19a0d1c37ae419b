"""Which movies a ranked answer may hold."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from recommender.movies.engine.labels import Labels
from recommender.movies.serving.details import label_names
from recommender.movies.serving.movie_table import MovieTable
from recsite.ml.arrays import frozen

REMEMBERED_FILTERS = 32


class Filters(NamedTuple):
    genres: tuple[str, ...] = ()  # any of them
    exclude_genres: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()  # all of them
    exclude_tags: tuple[str, ...] = ()
    year_from: int | None = None
    year_to: int | None = None

    def allowed(self, movies: MovieTable) -> np.ndarray:
        """A read-only flag for each number: whether its movie is offered, and passes."""
        remembered = movies.derived.get(Filters) or movies.derived.setdefault(Filters, {})
        flags = remembered.get(self)
        if flags is None:
            if len(remembered) >= REMEMBERED_FILTERS:
                remembered.clear()
            flags = remembered[self] = frozen(self._passing(movies))
        return flags

    def _passing(self, movies: MovieTable) -> np.ndarray:
        flags = movies.offered() if self == NO_FILTERS else NO_FILTERS.allowed(movies).copy()
        if self.genres:
            flags &= _with_any(movies.genres, self.genres, len(flags))
        for tag in self.tags:
            flags &= _with_any(movies.tags, [tag], len(flags))
        flags &= ~_with_any(movies.genres, self.exclude_genres, len(flags))
        flags &= ~_with_any(movies.tags, self.exclude_tags, len(flags))
        if self.year_from is not None:
            flags &= movies.years >= max(1, self.year_from)
        if self.year_to is not None:
            flags &= (movies.years > 0) & (movies.years <= self.year_to)
        return flags


NO_FILTERS = Filters()


def checked_filters(
    *,
    genres: Iterable[str] | None = None,
    exclude_genres: Iterable[str] | None = None,
    tags: Iterable[str] | None = None,
    exclude_tags: Iterable[str] | None = None,
    year_from: int | None = None,
    year_to: int | None = None,
) -> Filters:
    kept, left_out = label_names(genres), label_names(exclude_genres)
    return Filters(kept, left_out, label_names(tags), label_names(exclude_tags), year_from, year_to)


def _with_any(labels: Labels, names: Iterable[str], movie_count: int) -> np.ndarray:
    flags = np.zeros(movie_count, np.bool_)
    for label in map(labels.find, names):
        if label is not None:
            flags[labels.movies_with(label)] = True
    return flags
