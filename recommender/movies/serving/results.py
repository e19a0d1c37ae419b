"""What `Recommender` returns, and what it raises."""

from types import MethodType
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
new_match = MethodType(tuple.__new__, Match)
new_recommendation = MethodType(tuple.__new__, Recommendation)


class UnknownUserError(KeyError):
    """No user has this id."""


class UnknownMovieError(KeyError):
    """No movie has this id."""
