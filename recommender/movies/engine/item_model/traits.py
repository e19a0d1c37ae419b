"""What is known of movies apart from their likes: genres and years."""

from typing import NamedTuple

import numpy as np

# Two movies this many years apart are half as close in time as two of one year.
HALF_LIFE = 10
# Time's share in likeness. Genres have the rest.
TIME_SHARE = 0.3


class Traits(NamedTuple):
    years: np.ndarray  # for each movie; zero if unknown
    kinds: np.ndarray  # for each movie, its row of `kind_genres`
    kind_genres: np.ndarray  # (kinds, genres): each combination of genres that occurs

    def matching(self, genres: list[int] | None, first: int | None, last: int | None) -> np.ndarray:
        """Which movies have any of the genres, and a year in the range. None means any."""
        matches = np.ones(len(self.years), np.bool_)
        if genres is not None:
            matches &= self.kind_genres[:, genres].sum(axis=1)[self.kinds] > 0
        if first is not None:
            matches &= self.years >= max(1, first)
        if last is not None:
            matches &= (self.years > 0) & (self.years <= last)
        return matches

    def likeness(self, movies: np.ndarray) -> np.ndarray:
        """Each movie's mean likeness to `movies`, from 0 to 1."""
        profile = np.bincount(self.kinds[movies], minlength=len(self.kind_genres)) / len(movies)
        vectors = self._unit_vectors()
        years, counts = np.unique(self.years[movies], return_counts=True)
        calendar = np.arange(self.years.max() + 1)
        by_year = _closeness(calendar[:, None], years) @ counts / len(movies)
        return _blend((vectors @ (profile @ vectors))[self.kinds], by_year[self.years])

    def pair_likeness(self, movies: np.ndarray, others: np.ndarray) -> np.ndarray:
        """(movies, others)"""
        vectors = self._unit_vectors()
        by_genre = vectors[self.kinds[movies]] @ vectors[self.kinds[others]].T
        return _blend(by_genre, _closeness(self.years[movies, None], self.years[others]))

    def _unit_vectors(self) -> np.ndarray:
        return self.kind_genres / np.sqrt(self.kind_genres.sum(axis=1, keepdims=True).clip(1))


def _closeness(years: np.ndarray, others: np.ndarray) -> np.ndarray:
    return 0.5 ** (np.abs(years - others) / HALF_LIFE) * (years > 0) * (others > 0)


def _blend(by_genre: np.ndarray, by_year: np.ndarray) -> np.ndarray:
    return (1 - TIME_SHARE) * by_genre + TIME_SHARE * by_year
