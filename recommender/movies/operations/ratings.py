"""From ratings to opinions."""

from dataclasses import dataclass

import numpy as np

from recommender.movies.constants import Kind

LIKE_FROM, DISLIKE_UP_TO = 0.8, 0.4
# Covers ratings held in single precision, in which 0.8 is not quite 0.8.
TOLERANCE = 1e-6

# Each usual scale, and the rating that a file must reach before no smaller scale is plausible.
CONVINCING_TOP = {5: 5, 10: 8, 100: 80}
STRAY_SHARE = 0.01


@dataclass(frozen=True)
class Scale:
    """`top` is the highest possible rating. With only `like_from`, nothing counts as a dislike."""

    top: float | None
    like_from: float | None = None

    def kinds(self, ratings: np.ndarray) -> np.ndarray:
        """A row with no rating (NaN) is a like."""
        kinds = np.full(len(ratings), Kind.SEEN, np.int8)
        like_from = self.like_from
        if self.top is not None:
            kinds[ratings <= DISLIKE_UP_TO * self.top * (1 + TOLERANCE)] = Kind.DISLIKE
            like_from = LIKE_FROM * self.top if like_from is None else like_from
        least = -np.inf if like_from is None else like_from - abs(like_from) * TOLERANCE
        kinds[~(ratings < least)] = Kind.LIKE
        return kinds

    def excludes(self, ratings: np.ndarray) -> np.ndarray:
        if self.top is None:
            return np.zeros(len(ratings), bool)
        return (ratings < 0) | (ratings > self.top * (1 + TOLERANCE))

    def objection(self, rating: float) -> str:
        return f"The rating {rating:g} is outside the scale of 0 to {self.top:g}."


class ScaleEvidence:
    """What a file's ratings show about their scale."""

    def __init__(self) -> None:
        self.count = self.zeros = 0
        self.lowest, self.highest = np.inf, -np.inf
        self._above = dict.fromkeys(CONVINCING_TOP, 0)
        self._highest_within = dict.fromkeys(CONVINCING_TOP, 0.0)

    def add(self, ratings: np.ndarray) -> None:
        ratings = ratings[~np.isnan(ratings)]
        self.count += len(ratings)
        self.zeros += len(ratings) - int(np.count_nonzero(ratings))
        self.lowest, self.highest = (
            ratings.min(initial=self.lowest),
            ratings.max(initial=self.highest),
        )
        for top in CONVINCING_TOP:
            within = ratings <= top
            self._above[top] += len(ratings) - int(within.sum())
            self._highest_within[top] = ratings.max(initial=self._highest_within[top], where=within)

    def mostly_within(self, top: int) -> bool:
        return self._above[top] <= self.count / 2

    def top(self) -> int | None:
        """The scale, if there is no doubt. A few stray ratings above it are taken for mistakes."""
        smaller = None
        for top, convincing in CONVINCING_TOP.items():
            if self._above[top] <= self.count * STRAY_SHARE:
                # One slip of the finger must not turn five stars into ten.
                is_well_used = smaller is None or self._above[smaller] >= self.count / 5
                return top if self._highest_within[top] >= convincing and is_well_used else None
            smaller = top
        return None
