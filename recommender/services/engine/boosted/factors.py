"""The factor model as it serves: a log value is a caller's vector times a service's."""

from dataclasses import dataclass

import numpy as np

from recommender.services.engine.data import AS, COUNTRY, EVERYBODY, NETWORK, REGION, SUBNET
from recommender.services.engine.grouping import find
from recsite.ml.bundles import Array, ArrayBundle

# A caller's vector is their own part plus a part for each of these groups.
CALLER_LEVELS = np.array([EVERYBODY, COUNTRY, AS, REGION, NETWORK, SUBNET])
FREEDOM = 5.0  # of the Student's t noise: slow calls have a long tail
NOISE_PRIOR = 15.0  # how many cells it takes to believe that someone is noisier than the rest
_ROUNDS = 3


def robust_weights(scaled_squares: Array) -> Array:
    return (FREEDOM + 1) / (FREEDOM + scaled_squares)


@dataclass(frozen=True)
class Factors(ArrayBundle):
    """Dimension 0 of every caller is 1, so dimension 0 of a service is its bias."""

    services: Array  # (services, dimensions)
    precisions: Array  # of each service's noise
    codes: Array  # sorted: the caller groups that have measurements
    parts: Array  # (codes + 1, dimensions); the last is zero, for the groups that have none
    variances: Array  # (levels + 1, dimensions), of the parts; the last is of a caller's own

    def place(self, groups: Array, services: Array, logs: Array) -> tuple[Array, float]:
        """A caller's vector, from where they are and what they measured, and their steadiness.

        It is worked out for each question, so a new measurement needs no training to count.
        """
        rows = find(self.codes, groups[CALLER_LEVELS])
        prior = self.parts[rows].sum(axis=0)
        prior[0] = 1
        if not len(services):
            return prior, 1.0
        # What a group without measurements would have explained is left to the caller.
        stiffness = np.diag(1 / (self.variances[-1] + (rows < 0) @ self.variances[:-1]))
        vectors, precisions = self.services[services], self.precisions[services]
        surprises = errors = logs - vectors @ prior
        steadiness = 1.0
        for _ in range(_ROUNDS):
            squares = precisions * errors * errors
            weights = robust_weights(steadiness * squares)
            steadiness = (len(logs) + NOISE_PRIOR) / (float(weights @ squares) + NOISE_PRIOR)
            weighted = vectors.T * (weights * precisions * steadiness)
            shift = np.linalg.solve(weighted @ vectors + stiffness, weighted @ surprises)
            errors = surprises - vectors @ shift
        return prior + shift, steadiness
