"""Every ranked list of movies. The options are `Recommender`'s: limit, offset and the filters."""

from collections.abc import Mapping, Sequence
from typing import Any

from recommender.movies import limits
from recommender.movies.constants import MOVIES
from recommender.movies.operations.catalogue import NoSuchMovieError
from recommender.movies.operations.users import NoSuchUserError
from recsite.core.errors import UserError
from recsite.core.snapshots import live
from recsite.core.snapshots.changes import LogState
lazy from recommender.movies.serving.results import HomeRow, Recommendation

DEFAULT_LIMIT = 10


def for_user(user: str, state: LogState | None = None, **options: Any) -> list[Recommendation]:
    _check_depth(options)
    with live.serving(MOVIES, state) as recommender:
        try:
            return recommender.recommend_movies(user, **options)
        except KeyError:
            raise NoSuchUserError(user) from None


def for_visitor(
    likes: Sequence[str] = (),
    dislikes: Sequence[str] = (),
    seen: Sequence[str] = (),
    state: LogState | None = None,
    **options: Any,
) -> tuple[list[Recommendation], list[str]]:
    """The movies, and the ids that were passed over because they are not in the catalogue."""
    _check_depth(options)
    with live.serving(MOVIES, state) as recommender:
        given = dict.fromkeys([*likes, *dislikes, *seen])
        unknown = [movie for movie in given if not recommender.has_movie(movie)]
        found = recommender.recommend_for_likes(likes, dislikes=dislikes, seen=seen, **options)
    return found, unknown


def like_movie(movie: str, state: LogState | None = None, **options: Any) -> list[Recommendation]:
    _check_depth(options)
    with live.serving(MOVIES, state) as recommender:
        try:
            return recommender.find_similar_movies(movie, **options)
        except KeyError:
            raise NoSuchMovieError(movie) from None


def chart(name: str, state: LogState | None = None, **options: Any) -> list[Recommendation]:
    _check_depth(options)
    with live.serving(MOVIES, state) as recommender:
        return recommender.chart(name, **options)


def home(user: str | None, state: LogState | None = None, **options: Any) -> list[HomeRow]:
    """Somebody unknown, or None, gets the front page of a user with no history."""
    with live.serving(MOVIES, state) as recommender:
        return recommender.home(user, **options)


def _check_depth(options: Mapping[str, Any]) -> None:
    if options.get("offset", 0) + options.get("limit", DEFAULT_LIMIT) > limits.RANKED_DEPTH:
        raise UserError(
            f"A list is {limits.RANKED_DEPTH:,} movies deep, and the offset plus the limit is more."
        )
