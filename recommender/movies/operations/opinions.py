"""A user's likes, dislikes and viewings, one at a time."""

from collections.abc import Sequence

from django.db.models import Count, QuerySet
from django.utils import timezone

from recommender.movies import limits
from recommender.movies.constants import MOVIES, OPINIONS, Kind, Precedence
from recommender.movies.models import Movie, Opinion, User
from recommender.movies.operations import conflicts, merges
from recsite.core import db
from recsite.core.importing.tables.dates import to_microseconds
from recsite.core.snapshots import changes
from recsite.core.snapshots.changes import LogEntry

_USER, _MOVIE = "CAST(%(user)s AS text)", "CAST(%(movie)s AS text)"
_USER_KEY = f"(SELECT id FROM movies_user WHERE public_id = {_USER})"
_MOVIE_KEY = f"""COALESCE(
    (SELECT movie_id FROM movies_alias WHERE public_id = {_MOVIE}),
    (SELECT id FROM movies_movie WHERE public_id = {_MOVIE}))"""
_AS_STORED = "RETURNING (SELECT public_id FROM movies_movie WHERE id = movie_id), kind, time"
_CREATE = [
    f"INSERT INTO movies_user (public_id) SELECT {_USER} WHERE {_USER_KEY} IS NULL",
    f"INSERT INTO movies_movie (public_id) SELECT {_MOVIE} WHERE {_MOVIE_KEY} IS NULL",
]
_INSERT = f"""INSERT INTO movies_opinion (user_id, movie_id, kind, time, precedence)
    VALUES ({_USER_KEY}, {_MOVIE_KEY}, %(kind)s, %(now)s"""
_PUT = [*_CREATE, f"{_INSERT}, NULL) {conflicts.OVERRULE} {_AS_STORED}"]
_VIEW = [*_CREATE, f"{_INSERT}, {Precedence.VIEWED}) {conflicts.VIEW_NOW} {_AS_STORED}"]
_CLEAR = [
    f"""UPDATE movies_opinion SET kind = {Kind.NONE}, precedence = NULL,
    time = CASE WHEN time < %(now)s THEN %(now)s ELSE time + 1 END
    WHERE user_id = {_USER_KEY} AND movie_id = {_MOVIE_KEY} AND kind = %(kind)s {_AS_STORED}"""
]


def of_user(user: User, kind: Kind) -> QuerySet[Opinion]:
    return Opinion.objects.filter(user=user, kind=kind).select_related("movie")


def counts_of(user: User) -> dict[Kind, int]:
    # The join leaves out deleted movies, whose opinions wait for their job.
    return _by_kind(Opinion.objects.filter(user=user, movie__public_id__gt=""))


def counts_of_movie(movie: Movie) -> dict[Kind, int] | None:
    """None on a large site: with no index by movie, this reads every opinion."""
    if Opinion.objects.values("kind")[limits.QUICKLY_COUNTED_OPINIONS :].exists():
        return None
    return _by_kind(Opinion.objects.filter(movie=movie))


def _by_kind(opinions: QuerySet[Opinion]) -> dict[Kind, int]:
    counts = dict(opinions.values_list("kind").annotate(Count("time")))
    return {kind: counts.get(kind, 0) for kind in Kind if kind != Kind.NONE}


def put(user: str, movie: str, kind: Kind) -> None:
    """Set the user's opinion, creating the user or the movie. A viewing keeps a like or dislike."""
    with changes.writing(MOVIES) as entry:
        _write(entry, _VIEW if kind == Kind.SEEN else _PUT, user, movie, kind)


def clear(user: str, movie: str, kind: Kind) -> None:
    """Withdraw this opinion, if it is the one that the user has."""
    with changes.writing(MOVIES) as entry:
        merges.finish_for_user(entry, user, movie)
        _write(entry, _CLEAR, user, movie, kind)


def _write(entry: LogEntry, statements: Sequence[str], user: str, movie: str, kind: Kind) -> None:
    now = to_microseconds(timezone.now())
    values = {"user": user, "movie": movie, "kind": kind.value, "now": now}
    for row in db.fetch_together(statements, values):
        stored = dict(zip(("movie", "kind", "time"), row, strict=True))
        entry.record(OPINIONS, {"user": user} | stored)
