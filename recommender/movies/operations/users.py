"""Finding, creating and erasing users, and who is most like them."""

from collections.abc import Iterator

from django.db.models import QuerySet

from recommender.movies.constants import MOVIES, USERS
from recommender.movies.models import Opinion, User
from recsite.core import db, jobs
from recsite.core.errors import NotFoundError
from recsite.core.snapshots import changes, live
from recsite.core.snapshots.changes import LogState
lazy from recommender.movies.serving.results import Match


class NoSuchUserError(NotFoundError):
    def __init__(self, user: str) -> None:
        super().__init__(f"There is no user {user!r}.")


def get(user: str) -> User:
    if found := User.objects.filter(public_id=user).first():
        return found
    raise NoSuchUserError(user)


def search(start: str) -> QuerySet[User]:
    return (
        User.objects.filter(db.starting_with("public_id", start)) if start else User.objects.all()
    )


def every_id() -> Iterator[str]:
    rows = db.in_key_order(User.objects.values_list("pk", "public_id"))
    return (user for _, user in rows)


def create(user: str) -> bool:
    """False if the user was there already."""
    with changes.writing(MOVIES) as entry:
        entry.touch(USERS, [user])
        return User.objects.get_or_create(public_id=user)[1]


def erase(user: str) -> None:
    with changes.writing(MOVIES) as entry:
        found = get(user)
        Opinion.objects.filter(user=found).delete()
        found.delete()
        entry.touch(USERS, [user])
        jobs.note_erasure(MOVIES)


def most_similar(user: str, limit: int, metric: str, state: LogState | None = None) -> list[Match]:
    with live.serving(MOVIES, state) as recommender:
        try:
            return recommender.find_similar_users(user, limit, metric)
        except KeyError:
            raise NoSuchUserError(user) from None
