"""The movie tables, in the form that their importers read."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from recommender.movies.constants import ID_SEPARATOR, Kind
from recommender.movies.models import Alias, User
from recommender.movies.operations import search
from recommender.movies.operations.catalogue import DETAILS
from recsite.core import db
from recsite.core.domains import Listing
from recsite.core.importing.tables.dates import from_microseconds
from recsite.core.progress import Progress

USERS_PER_QUERY = 1_000


def movies() -> Listing:
    return Listing(["movie", *DETAILS, "merged_ids"], _movies())


def _movies() -> Iterator[tuple[Any, ...]]:
    merged = defaultdict(list)
    for key, old_id in Alias.objects.order_by("public_id").values_list("movie_id", "public_id"):
        merged[key].append(old_id)
    for key, *row in db.in_key_order(search.listed().values_list("pk", "public_id", *DETAILS)):
        yield *row, ID_SEPARATOR.join(merged.get(key, ()))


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
    for span in db.key_ranges(User, USERS_PER_QUERY, Progress(), "Reading likes"):
        for user, movie, kind, time in db.fetch(query, span):
            yield user, movie, words[kind], from_microseconds(time)
