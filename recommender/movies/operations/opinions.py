"""A user's likes, dislikes and seen movies, one at a time."""

from django.db.models import QuerySet
from django.utils import timezone

from recommender.movies.constants import HIDES, LIKES, MOVIES, USERS, Kind
from recommender.movies.models import Opinion, User
from recsite.core.importing.tables.dates import to_microseconds
from recsite.core.snapshots import changes

_USER, _MOVIE = "CAST(%(user)s AS text)", "CAST(%(movie)s AS text)"
_USER_KEY = f"(SELECT id FROM movies_user WHERE public_id = {_USER})"
_MOVIE_KEY = f"""COALESCE(
    (SELECT movie_id FROM movies_alias WHERE public_id = {_MOVIE}),
    (SELECT id FROM movies_movie WHERE public_id = {_MOVIE}))"""
_PAIR = f"{_USER} || '/' || (SELECT public_id FROM movies_movie WHERE id = {_MOVIE_KEY})"
# A write made now outdates the stored row, even if another host's clock was ahead of ours.
_LATER_TIME = "CASE WHEN o.time < %(now)s THEN %(now)s ELSE o.time + 1 END"
_PUT = [
    f"INSERT INTO movies_user (public_id) SELECT {_USER} WHERE {_USER_KEY} IS NULL",
    f"INSERT INTO movies_movie (public_id) SELECT {_MOVIE} WHERE {_MOVIE_KEY} IS NULL",
    f"""INSERT INTO movies_opinion AS o (user_id, movie_id, kind, time)
    VALUES ({_USER_KEY}, {_MOVIE_KEY}, %(kind)s, %(now)s)
    ON CONFLICT (user_id, movie_id) DO UPDATE SET kind = %(kind)s, time = {_LATER_TIME}""",
]
_CLEAR = [
    f"""UPDATE movies_opinion AS o SET kind = {Kind.NONE}, time = {_LATER_TIME}
    WHERE user_id = {_USER_KEY} AND movie_id = {_MOVIE_KEY} AND kind = %(kind)s"""
]


def of_user(user: User, kind: Kind) -> QuerySet[Opinion]:
    return Opinion.objects.filter(user=user, kind=kind).select_related("movie")


def put(user: str, movie: str, kind: Kind) -> None:
    """Replace the user's opinion of the movie, creating either if it is new."""
    touched = LIKES if kind == Kind.LIKE else HIDES
    changes.write_one(MOVIES, _PUT, _values(user, movie, kind), touched, _PAIR)


def clear(user: str, movie: str, kind: Kind) -> None:
    """Withdraw this opinion, if it is the one that the user has."""
    changes.write_one(MOVIES, _CLEAR, _values(user, movie, kind), USERS, _USER)


def _values(user: str, movie: str, kind: Kind) -> dict[str, object]:
    now = to_microseconds(timezone.now())
    return {"user": user, "movie": movie, "kind": kind.value, "now": now}
