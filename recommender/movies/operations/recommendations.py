"""Movies for a user, for a visitor, and like a movie. The filters are `Recommender`'s."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from recommender.movies.constants import MOVIES
from recommender.movies.operations.catalogue import NoSuchMovieError
from recommender.movies.operations.users import NoSuchUserError
from recsite.core.snapshots import live
from recsite.core.snapshots.changes import LogState

if TYPE_CHECKING:
    from recommender.movies.serving.results import Recommendation


def for_user(user: str, state: LogState | None = None, **options: Any) -> list[Recommendation]:
    with live.serving(MOVIES, state) as recommender:
        try:
            return recommender.recommend_movies(user, **options)
        except KeyError:
            raise NoSuchUserError(user) from None


def for_likes(
    likes: Sequence[str], state: LogState | None = None, **options: Any
) -> tuple[list[Recommendation], list[str]]:
    """The movies, and the likes that were passed over because they are not in the catalogue."""
    with live.serving(MOVIES, state) as recommender:
        unknown = [movie for movie in likes if not recommender.has_movie(movie)]
        return recommender.recommend_for_likes(likes, **options), unknown


def like_movie(movie: str, state: LogState | None = None, **options: Any) -> list[Recommendation]:
    with live.serving(MOVIES, state) as recommender:
        try:
            return recommender.find_similar_movies(movie, **options)
        except KeyError:
            raise NoSuchMovieError(movie) from None
