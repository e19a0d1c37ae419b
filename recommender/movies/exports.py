"""The movie tables, in the form that their importers read."""

from collections.abc import Iterator
from typing import Any

from recommender.movies.catalogue import DETAILS
from recommender.movies.kinds import Kind
from recommender.movies.models import Movie, Opinion, User
from recsite.core import database
from recsite.core.domains import Rows
from recsite.core.tables.dates import from_microseconds

USERS_PER_QUERY = 1_000


def movies() -> Rows:
    rows = database.in_key_order(Movie.objects.values_list("pk", "public_id", *DETAILS))
    return Rows(["movie", *DETAILS], (row[1:] for row in rows))


def likes() -> Rows:
    return Rows(["user", "movie", "opinion", "timestamp"], _opinions())


def _opinions() -> Iterator[tuple[Any, ...]]:
    words = {kind.value: kind.word for kind in Kind}
    last_user = User.objects.order_by("pk").values_list("pk", flat=True).last() or 0
    for after in range(0, last_user, USERS_PER_QUERY):
        rows = Opinion.objects.filter(user__gt=after, user__lte=after + USERS_PER_QUERY)
        columns = rows.order_by("pk").values_list(
            "user__public_id", "movie__public_id", "kind", "time"
        )
        for user, movie, kind, time in columns:
            yield user, movie, words[kind], from_microseconds(time)
