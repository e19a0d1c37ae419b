"""People, and what is recommended to them. `Recommender` needs neither Django nor a database."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from recommender.movies.serving.recommender import Recommender
    from recommender.movies.serving.results import (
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


def __getattr__(name: str) -> Any:
    # Django imports this package at every start, and most commands need no numeric library.
    if name in __all__:
        from recommender.movies.serving import recommender, results

        return getattr(recommender if name == "Recommender" else results, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
