"""People, and what is recommended to them. `Recommender` needs neither Django nor a database."""

# Django imports this package at every start, and most commands need no numeric library.
lazy from recommender.movies.serving.recommender import Recommender
lazy from recommender.movies.serving.results import (
    HomeRow,
    Match,
    Recommendation,
    UnknownMovieError,
    UnknownUserError,
)

__all__ = [
    "HomeRow",
    "Match",
    "Recommendation",
    "Recommender",
    "UnknownMovieError",
    "UnknownUserError",
]
