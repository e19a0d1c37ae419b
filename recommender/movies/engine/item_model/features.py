"""Item features: what is known of movies apart from their likes.

Content similarity is the cosine of two movies' TF-IDF vectors of genres and tags.
"""

from typing import Any, NamedTuple

import numpy as np

from recommender.movies.engine.labels import Labels

# Each vector's squared length gains the usual one, or at least this. So two movies that are only
# dramas are not the same movie, and a well-described one is not punished for its many tags.
LEAST_PIVOT = 8.0
DAYS_PER_YEAR = 365.2425


class ItemFeatures(NamedTuple):
    movie_starts: np.ndarray  # (movies + 1,), into `labels`
    labels: np.ndarray  # genres and tags, numbered together
    label_starts: np.ndarray  # (labels + 1,), into `movies`
    movies: np.ndarray
    rarities: np.ndarray  # by label: its inverse document frequency, squared
    scales: np.ndarray  # by movie: one over its vector's length
    years: np.ndarray  # by movie: its release, with a fraction, or zero

    @classmethod
    def of(
        cls, genres: Labels, tags: Labels, years: np.ndarray, released: np.ndarray
    ) -> ItemFeatures:
        """`released` holds ordinals of dates. A movie with only a year is placed in its middle."""
        (movies, labels), (tagged, tag_numbers) = genres.pairs(), tags.pairs()
        return cls.from_pairs(
            np.r_[movies, tagged],
            np.r_[labels, tag_numbers + labels.max(initial=-1) + 1],
            np.where(released > 0, 1 + released / DAYS_PER_YEAR, (years + 0.5) * (years > 0)),
        )

    @classmethod
    def from_pairs(cls, movies: np.ndarray, labels: np.ndarray, years: np.ndarray) -> ItemFeatures:
        uses, sizes = np.bincount(labels), np.bincount(movies, minlength=len(years))
        rarities = np.log((np.count_nonzero(sizes) + 1) / uses.clip(1)) ** 2
        # A label that only one movie has makes it like no other, and no less like any.
        lengths = np.bincount(movies, (rarities * (uses > 1))[labels], len(years))
        pivot = max(LEAST_PIVOT, lengths.sum() / max(1, np.count_nonzero(sizes)))
        return cls(
            np.r_[0, sizes.cumsum()],
            _grouped(labels, movies),
            np.r_[0, uses.cumsum()],
            _grouped(movies, labels),
            rarities.astype(np.float32),
            ((lengths + pivot) ** -0.5).astype(np.float32),
            years.astype(np.float32),
        )

    def similarity(self, movie: int, others: np.ndarray) -> np.ndarray:
        """By labels alone, from 0 to 1."""
        own = self.labels[self.movie_starts[movie] : self.movie_starts[movie + 1]]
        if not len(own):
            return np.zeros(len(others), np.float32)
        profile = np.zeros(len(self.rarities), np.float32)
        profile[own] = self.rarities[own] * self.scales[movie]
        starts = self.movie_starts.take(others)
        sizes = self.movie_starts.take(others + 1) - starts
        owners = np.arange(len(others)).repeat(sizes)
        entries = np.arange(len(owners)) + (starts + sizes - sizes.cumsum()).take(owners)
        shared = np.bincount(owners, profile.take(self.labels.take(entries)), len(others))
        return shared * self.scales.take(others)

    def is_labelled(self, movies: Any) -> Any:
        return self.movie_starts.take(movies + 1) > self.movie_starts.take(movies)


def _grouped(values: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The values in the order of their keys. Sorting both as one number is far the quickest way."""
    return np.sort(keys.astype(np.int64) << 32 | values).astype(np.int32)
