"""The part of each movie's score that no history is needed for."""

from math import log
from typing import NamedTuple

import numpy as np

from recommender.movies.engine.item_model.activity import Activity
from recommender.movies.engine.item_model.blend import SIGNALS, Blend
from recommender.movies.engine.item_model.features import DAYS_PER_YEAR

# The kernel rules movies out in blocks of this many.
BLOCK = 256
# A movie's newness halves in this many years, and with this many likes.
NEW_YEARS, NEW_LIKES = 0.5, 20
# It falls no further after this, since processors are slow with tiny numbers.
OLD_YEARS = 15


class Priors(NamedTuple):
    """Rows are the lift, the prior for the smallest user, and the prior for the largest."""

    values: np.ndarray  # (3, movies)
    ceilings: np.ndarray  # (3, blocks): the highest value in each block

    @classmethod
    def of(cls, blend: Blend, signals: np.ndarray) -> "Priors":
        values = np.empty((3, signals.shape[1]), np.float32)
        values[0] = np.exp(blend.lift * signals[0])
        np.matmul(blend.prior.reshape(2, -1).astype(np.float32), signals, out=values[1:])
        return cls._bounded(values)

    @classmethod
    def plain(cls, prior: np.ndarray) -> "Priors":
        """The same for every user, with no lift."""
        return cls._bounded(np.array([np.ones(len(prior)), prior, prior], np.float32))

    @classmethod
    def _bounded(cls, values: np.ndarray) -> "Priors":
        firsts = np.arange(0, values.shape[1], BLOCK)
        return cls(values, np.ascontiguousarray(np.maximum.reduceat(values, firsts, axis=1)))


def movie_signals(activity: Activity, fans_activity: np.ndarray, years: np.ndarray) -> np.ndarray:
    """(signals, movies), in the order of `SIGNALS`.

    This runs after every write, so it keeps to `log` and `exp`, which NumPy has SIMD code for.
    """
    likes = activity.likes.astype(np.float32)
    signals = np.zeros((len(SIGNALS), len(likes)), np.float32)
    signals[0] = np.log(1 + likes)
    # Measured from the usual like's movie, so that a blend fitted to a sample suits the whole.
    signals[0] -= signals[0] @ likes / max(1, likes.sum())
    signals[1] = np.log(activity.approval())
    signals[2, : len(fans_activity)] = fans_activity
    if activity.is_dated and years.any():
        age = np.abs(1970 + activity.now / 86_400 / DAYS_PER_YEAR - years)
        signals[3] = np.exp(np.minimum(age, OLD_YEARS) * (log(0.5) / NEW_YEARS)) / (
            1 + likes / NEW_LIKES
        )
    signals[4:] = activity.rises()
    return signals
