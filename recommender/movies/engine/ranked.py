"""What comes out of a ranking. Movies are numbers."""

from typing import NamedTuple

import numpy as np

from recommender.movies.engine.user_knn.overlay import NO_MOVIES


class RankedList(NamedTuple):
    """Movies, best first. The arrays are good until the model is next asked."""

    movies: np.ndarray
    scores: np.ndarray
    reasons: np.ndarray  # (movies, any width): the movies that contributed most, filled up with -1
    bases: list[str]

    def after(self, offset: int) -> RankedList:
        movies, scores, reasons, bases = self
        return RankedList(movies[offset:], scores[offset:], reasons[offset:], bases[offset:])


def highest(values: np.ndarray, eligible: np.ndarray, count: int) -> np.ndarray:
    """The positions of the highest eligible values, falling. The earlier wins a tie."""
    if not count:
        return NO_MOVIES
    positions = np.flatnonzero(eligible)
    values = values[positions]
    if len(values) > count:
        high = values >= np.partition(values, -count)[-count]
        positions, values = positions[high], values[high]
    return positions[np.argsort(-values, kind="stable")[:count]]
