"""The part of each movie's score that no history is needed for."""

from typing import NamedTuple

import numpy as np

from recommender.movies.engine.item_model.activity import Activity, Norms
from recommender.movies.engine.item_model.blend import SIGNALS, Blend
from recommender.movies.engine.item_model.features import DAYS_PER_YEAR
from recommender.movies.engine.item_model.model import Model

# The kernel rules movies out in blocks of this many.
BLOCK = 256
# A movie's newness halves in this many years, and with this many likes.
NEW_YEARS, NEW_LIKES = 0.5, 20


class Priors(NamedTuple):
    """Rows are the lift, the prior for the smallest user, and the prior for the largest."""

    values: np.ndarray  # (3, movies)
    ceilings: np.ndarray  # (3, blocks): the highest value in each block

    @classmethod
    def of(cls, blend: Blend, signals: np.ndarray) -> Priors:
        return cls.bounded(_values(blend, signals))

    @classmethod
    def plain(cls, prior: np.ndarray) -> Priors:
        """The same for every user, with no lift."""
        return cls.bounded(np.array([np.ones(len(prior)), prior, prior], np.float32))

    @classmethod
    def bounded(cls, values: np.ndarray) -> Priors:
        firsts = np.arange(0, values.shape[1], BLOCK)
        return cls(values, np.ascontiguousarray(np.maximum.reduceat(values, firsts, axis=1)))


class LivePriors:
    """Follows a model's activity. While the norms hold, only the changed movies are worked out."""

    def __init__(self, model: Model, years: np.ndarray) -> None:
        self._blend, self._years = model.blend, years
        self._fans_activity = model.padded(model.fans_activity)
        self._activity = model.activity
        self._norms: Norms | None = None

    def at(self, activity: Activity) -> Priors:
        norms = activity.norms()
        if norms == self._norms:
            changed = activity.changed_since(self._activity)
            values = self._priors.values
            values[:, changed] = self._of(activity.renumbered(changed), norms, changed)
            self._priors: Priors = Priors.bounded(values)
        else:
            self._priors = Priors.bounded(self._of(activity, norms, slice(None)))
        self._activity, self._norms = activity, norms
        return self._priors

    def _of(self, activity: Activity, norms: Norms, movies: np.ndarray | slice) -> np.ndarray:
        signals = movie_signals(activity, norms, self._fans_activity[movies], self._years[movies])
        return _values(self._blend, signals)


def _values(blend: Blend, signals: np.ndarray) -> np.ndarray:
    values = np.empty((3, signals.shape[1]), np.float32)
    values[0] = np.exp(blend.lift * signals[0])
    np.matmul(blend.prior.reshape(2, -1).astype(np.float32), signals, out=values[1:])
    return values


def movie_signals(
    activity: Activity, norms: Norms, fans_activity: np.ndarray, years: np.ndarray
) -> np.ndarray:
    """(signals, movies), in the order of `SIGNALS`."""
    likes = activity.likes.astype(np.float32)
    signals = np.zeros((len(SIGNALS), len(likes)), np.float32)
    # Measured from the usual like's movie, so that a blend fitted to a sample suits the whole.
    signals[0] = np.log(1 + likes) - norms.log_likes
    signals[1] = np.log(activity.approval(norms))
    signals[2] = fans_activity
    if activity.is_dated:
        age = np.abs(1970 + norms.now / 86_400 / DAYS_PER_YEAR - years)
        signals[3] = np.exp2(-(age / NEW_YEARS).clip(max=30)) / (1 + likes / NEW_LIKES)
    signals[4:] = activity.rises(norms)
    return signals
