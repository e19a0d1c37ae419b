"""People, and what is recommended to them. `Recommender` needs neither Django nor a database."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from recommender.movies.serving.recommender import (
        Match,
        Recommendation,
        Recommender,
        UnknownMovieError,
        UnknownUserError,
    )

__all__ = ["Match", "Recommendation", "Recommender", "UnknownMovieError", "UnknownUserError"]


def __getattr__(name: str) -> Any:
    # Django imports this package at every start, and most commands need no numeric library.
    if name in __all__:
        from recommender.movies.serving import recommender

        return getattr(recommender, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
