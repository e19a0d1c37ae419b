"""What distance alone says: a call takes a fixed time, and more for each kilometre."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recsite.ml.bundles import Array, ArrayBundle

# Until something is measured, a call takes 20 ms, and another 20 ms for each 1,500 km.
SECONDS_NEXT_DOOR = 0.02
_DOUBLING_KM = 1_500.0
_DOUBLINGS = _DOUBLING_KM * 2 ** np.arange(-3, 8.1, 0.5)
_DOUBT = 1.5  # the standard deviation of the log of the doubling distance
_USUAL_KM = 5_000
# Each sum of squares starts with this many errors of this size, so a few cells prove little.
_PRIOR_ERRORS, _PRIOR_SQUARE = 2, 0.1
_MOST_CELLS = 20_000


@dataclass(frozen=True)
class DistancePrior(ArrayBundle):
    sign: int
    doubling_km: float = _DOUBLING_KM  # where a call takes twice as long as next door
    usual: float = float(np.log1p(_USUAL_KM / _DOUBLING_KM))  # for an unknown distance

    @classmethod
    def fit(cls, km: Array, services: Array, logs: Array, sign: int) -> Self:
        """The likeliest doubling distance, given that each service has a speed of its own."""
        known = np.flatnonzero(~np.isnan(km))
        if not len(known):
            return cls(sign)
        known = known[:: 1 + len(known) // _MOST_CELLS]
        km, costs = km[known], sign * logs[known]
        _, services, counts = np.unique(services[known], return_inverse=True, return_counts=True)

        def surprise(doubling: float) -> float:
            errors = costs - np.log1p(km / doubling)
            means = np.bincount(services, errors) / counts
            within = _surprise(errors - means[services], len(errors) - len(means))
            between = _surprise(means - means.mean(), len(means) - 1)
            return within + between + (np.log(doubling / _DOUBLING_KM) / _DOUBT) ** 2

        doubling = float(min(_DOUBLINGS, key=surprise))
        return cls(sign, doubling, float(np.log1p(km / doubling).mean()))

    def effects(self, km: Array) -> Array:
        """What each distance adds to the log of a value."""
        return self.sign * np.where(np.isnan(km), self.usual, np.log1p(km / self.doubling_km))


def _surprise(errors: Array, freedom: int) -> float:
    """Twice the negative log likelihood of normal errors of unknown size."""
    return (freedom + _PRIOR_ERRORS) * np.log(errors @ errors + _PRIOR_ERRORS * _PRIOR_SQUARE)
