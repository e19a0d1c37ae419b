"""What is known of movies apart from their likes: genres and years."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from recommender.movies.engine.labels import Labels

# Two movies this many years apart are half as close in time as two of one year.
HALF_LIFE = 10
# Time's share in likeness. Genres have the rest.
TIME_SHARE = 0.3


class Traits(NamedTuple):
    years: np.ndarray  # for each movie; zero if unknown
    genres: Labels
    scales: np.ndarray  # for each movie, what makes its genres a vector of length 1

    @classmethod
    def of(cls, years: np.ndarray, genres: Labels) -> "Traits":
        return cls(years, genres, 1 / np.sqrt(genres.sizes(len(years)).clip(1)))

    def likeness(self, movies: np.ndarray) -> np.ndarray:
        """Each movie's mean likeness to `movies`, from 0 to 1."""
        by_genre = np.zeros(len(self.years))
        for genre, places in self._places_by_genre(movies).items():
            by_genre[self.genres.movies_with(genre)] += self.scales[movies[places]].sum()
        years, counts = np.unique(self.years[movies], return_counts=True)
        calendar = np.arange(self.years.max() + 1)
        by_year = _closeness(calendar[:, None], years) @ counts
        return _blend(by_genre * self.scales, by_year[self.years]) / len(movies)

    def pair_likeness(self, movies: np.ndarray, others: np.ndarray) -> np.ndarray:
        """(movies, others)"""
        shared, columns = np.zeros((len(movies), len(others))), self._places_by_genre(others)
        for genre, rows in self._places_by_genre(movies).items():
            if genre in columns:
                shared[np.ix_(rows, columns[genre])] += 1
        by_genre = shared * self.scales[movies, None] * self.scales[others]
        return _blend(by_genre, _closeness(self.years[movies, None], self.years[others]))

    def _places_by_genre(self, movies: np.ndarray) -> dict[int, list[int]]:
        places = defaultdict(list)
        for place, movie in enumerate(movies.tolist()):
            for genre in self.genres.of(movie).tolist():
                places[genre].append(place)
        return places


def _closeness(years: np.ndarray, others: np.ndarray) -> np.ndarray:
    return 0.5 ** (np.abs(years - others) / HALF_LIFE) * (years > 0) * (others > 0)


def _blend(by_genre: np.ndarray, by_year: np.ndarray) -> np.ndarray:
    return (1 - TIME_SHARE) * by_genre + TIME_SHARE * by_year
