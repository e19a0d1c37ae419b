"""What `Recommender` returns, and what it raises."""

from functools import partial
from typing import NamedTuple


class Match(NamedTuple):
    user: str
    score: float


class Recommendation(NamedTuple):
    movie: str
    title: str
    score: float
    because: list[str]  # the likes that contributed most
    basis: str  # "likes", "genres" (and year), or "popular"


# Twice as quick as calling the classes.
new_match = partial(tuple.__new__, Match)
new_recommendation = partial(tuple.__new__, Recommendation)


class UnknownUserError(KeyError):
    """No user has this id."""


class UnknownMovieError(KeyError):
    """No movie has this id."""
