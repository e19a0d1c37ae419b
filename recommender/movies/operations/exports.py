"""The movie tables, in the form that their importers read."""

from collections.abc import Iterator
from typing import Any

from recommender.movies.constants import Kind
from recommender.movies.models import Movie, User
from recommender.movies.operations.catalogue import DETAILS
from recsite.core.db import database
from recsite.core.domains import Listing
from recsite.core.importing.tables.dates import from_microseconds
from recsite.core.progress import Progress

USERS_PER_QUERY = 1_000


def movies() -> Listing:
    rows = database.in_key_order(Movie.objects.values_list("pk", "public_id", *DETAILS))
    return Listing(["movie", *DETAILS], (row[1:] for row in rows))


def likes() -> Listing:
    return Listing(["user", "movie", "opinion", "timestamp"], _opinions())


def _opinions() -> Iterator[tuple[Any, ...]]:
    words = {kind.value: kind.word for kind in Kind}
    query = (
        "SELECT u.public_id, m.public_id, kind, time FROM movies_user u"
        " CROSS JOIN movies_opinion o CROSS JOIN movies_movie m"
        " WHERE u.id > %s AND u.id <= %s AND o.user_id = u.id AND m.id = o.movie_id"
        " ORDER BY u.id, o.movie_id"
    )
    for span in database.key_ranges(User, USERS_PER_QUERY, Progress(), "Reading likes"):
        for user, movie, kind, time in database.fetch(query, span):
            yield user, movie, words[kind], from_microseconds(time)
