"""The blend: the few dozen numbers that say how much each signal counts.

A movie's score is `sharpness * log(1 + lift * evidence) - aversion * closeness + prior`.
Evidence is the sum of what the user's events say for it, and closeness is to their dislikes.
"""

from typing import NamedTuple

import numpy as np

from recommender.movies.engine.history import DISLIKE, LIKE, SEEN, History
from recommender.movies.engine.item_model.activity import HALF_LIFE_NAMES

# An event speaks for a movie through two tables of item weights, and through content similarity.
TOGETHER, ORDER, CONTENT = SOURCES = range(3)
SOURCE_NAMES = ("watched together", "order", "content")
# A dislike has a fourth role: it speaks against its neighbours.
*_, AGAINST = ROLES = range(len(SOURCES) + 1)
# Each table is a weighted sum of its parts.
PARTS = {
    "ease": TOGETHER,
    "ease squared": TOGETHER,
    "svd components": TOGETHER,
    "tail": TOGETHER,
    "followed by": ORDER,
    "preceded by": ORDER,
}
# An event's weight is a sum of curves, which fall by a factor of e in this many places.
DECAYS = (1, 4, 16, np.inf)
# Old dislikes count for a fifth, or hundreds of them would push down every well-known movie.
DISLIKE_RECENCY = (0, 0, 0.8, 0.2)
# What is known of a movie whoever asks.
SIGNALS = (
    "log popularity",
    "approval",
    "fans' activity",
    "newness",
    *(f"rise in {name}" for name in HALF_LIFE_NAMES),
)
# Older events are left out of a user's lists, and say nothing more.
LONGEST_HISTORY, LONGEST_ORDER = 2000, 50
# Users are placed on a scale from one event to this many.
LARGEST_USER = 300

_CURVE_SUMS = np.exp(-np.arange(LONGEST_HISTORY)[:, None] / DECAYS).cumsum(axis=0)
_CURVE_SUMS = np.vstack([np.zeros(len(DECAYS)), _CURVE_SUMS])


class Blend(NamedTuple):
    """Arrays are flat. The defaults serve where there are too few likes to fit them."""

    parts: np.ndarray = np.array([0.3, 0.3, 0.5, 2, 0.6, 0.4])
    recency: np.ndarray = np.array([[0.3, 0.6, 1, 2], [1, 5, 2, 0.5], [0.3, 0.6, 0.3, 0.3]]).ravel()
    viewing: np.ndarray = np.array([0.5, 0.5, 0.5])  # by source, where a like is 1
    aversion: float = 2.0
    lift: float = -0.3  # the power of popularity that evidence is multiplied by
    # These two are given for the smallest user, and then for the largest.
    sharpness: np.ndarray = np.array([2.0, 2.0])
    prior: np.ndarray = np.tile([0.6, 0, 0, 0.5, 0, 0.1, 0.1, 0.1], 2)  # by signal
    # Users under this size were too few to fit the blend to, and are treated as if of this size.
    least_size: float = 0.0

    def by_kind(self) -> np.ndarray:
        """(kinds, roles): what an event of each kind counts for."""
        factors = np.zeros((SEEN + 1, len(ROLES)))
        factors[LIKE, SOURCES], factors[SEEN, SOURCES] = 1, self.viewing
        factors[DISLIKE, AGAINST] = 1
        return factors

    def by_curve(self) -> np.ndarray:
        """(roles, decays): what each curve counts for."""
        return np.vstack([self.recency.reshape(len(SOURCES), -1), DISLIKE_RECENCY])

    def named(self) -> dict[str, float]:
        """The main numbers, for people to read."""
        recency = self.recency.reshape(len(SOURCES), -1)
        numbers = dict(zip(PARTS, self.parts, strict=True))
        for name, curves, viewing in zip(SOURCE_NAMES, recency, self.viewing, strict=True):
            numbers[f"{name}, latest like"] = curves.sum()
            numbers[f"{name}, old like"] = curves[-1]
            numbers[f"{name}, viewing"] = viewing
        numbers |= {"aversion": self.aversion, "lift": self.lift}
        numbers |= dict(zip(SIGNALS, self.prior.reshape(2, -1).mean(axis=0), strict=True))
        return {name: round(float(number), 3) for name, number in numbers.items()}


def decay_curves(times: np.ndarray) -> np.ndarray:
    """(events, decays), for ascending times. Events of one moment share their places evenly."""
    oldest = len(times) - times.searchsorted(times, "left")
    newest = len(times) - times.searchsorted(times, "right")
    return (_CURVE_SUMS.take(oldest, 0) - _CURVE_SUMS.take(newest, 0)) / (oldest - newest)[:, None]


def user_size(history: History) -> float:
    """From 0, for one event or none, to 1."""
    return _SIZES[min(len(history.movies), LARGEST_USER)]


_SIZES = (np.log(np.arange(LARGEST_USER + 1).clip(1)) / np.log(LARGEST_USER)).tolist()
