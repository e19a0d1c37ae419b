"""A user's likes, dislikes and seen movies, one at a time."""

from django.db.models import QuerySet
from django.utils import timezone

from recommender.movies import catalogue
from recommender.movies.domain import MOVIES, USERS
from recommender.movies.kinds import Kind
from recommender.movies.models import Opinion, User
from recsite.core import changes, database
from recsite.core.tables.dates import to_microseconds

# A write made now outdates the stored row, even if another host's clock was ahead of ours.
LATER_TIME = "CASE WHEN movies_opinion.time < %s THEN %s ELSE movies_opinion.time + 1 END"


def of_user(user: User, kind: Kind) -> QuerySet[Opinion]:
    return Opinion.objects.filter(user=user, kind=kind).select_related("movie")


def put(user: str, movie: str, kind: Kind) -> None:
    """Replace the user's opinion of the movie, creating either if it is new."""
    with changes.writing(MOVIES.name) as entry:
        [user_key], [movie_key] = database.keys_for(User, [user]), catalogue.keys_for([movie])
        now = to_microseconds(timezone.now())
        database.execute(
            "INSERT INTO movies_opinion (user_id, movie_id, kind, time) VALUES (%s, %s, %s, %s)"
            " ON CONFLICT (user_id, movie_id)"
            f" DO UPDATE SET kind = excluded.kind, time = {LATER_TIME}",
            [user_key, movie_key, kind.value, now, now, now],
        )
        entry.touch(USERS, [user])


def clear(user: str, movie: str, kind: Kind) -> None:
    """Withdraw this opinion, if it is the one that the user has."""
    with changes.writing(MOVIES.name) as entry:
        now = to_microseconds(timezone.now())
        if database.execute(
            f"UPDATE movies_opinion SET kind = {Kind.NONE}, time = {LATER_TIME} WHERE kind = %s"
            " AND user_id = (SELECT id FROM movies_user WHERE public_id = %s)"
            " AND movie_id = (SELECT id FROM movies_movie WHERE public_id = %s)",
            [now, now, kind.value, user, catalogue.merged_into([movie]).get(movie, movie)],
        ):
            entry.touch(USERS, [user])
