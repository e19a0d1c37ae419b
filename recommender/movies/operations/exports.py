"""The movie tables, in the form that their importers read."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from recommender.movies.constants import ID_SEPARATOR, Kind
from recommender.movies.models import Alias, User
from recommender.movies.operations import search
from recommender.movies.operations.catalogue import DETAILS
from recsite.core import db
from recsite.core.db.columns import read_columns
from recsite.core.domains import Listing
from recsite.core.management.batches import Batch, Batches, Labels, TextColumn, TimeColumn
from recsite.core.progress import Progress

USERS_PER_QUERY = 1_000
# The database's time goes with the count of columns, so three are read as one number, which also
# sorts the rows: the user's place in the batch, the movie's 32-bit key, and the kind.
KIND_BITS, MOVIE_BITS = 3, 32
PACKED = f"((((CAST(user_id - %s AS bigint) << {MOVIE_BITS}) | movie_id) << {KIND_BITS}) | kind)"


def movies() -> Listing:
    return Listing(["movie", *DETAILS, "merged_ids"], _movies())


def _movies() -> Iterator[tuple[Any, ...]]:
    merged = defaultdict(list)
    for key, old_id in Alias.objects.order_by("public_id").values_list("movie_id", "public_id"):
        merged[key].append(old_id)
    for key, *row in db.in_key_order(search.listed().values_list("pk", "public_id", *DETAILS)):
        yield *row, ID_SEPARATOR.join(merged.get(key, ()))


def likes() -> Listing:
    return Listing(["user", "movie", "opinion", "timestamp"], Batches(_opinions()))


class _Ids:
    """Public ids by primary key, from rows in key order."""

    def __init__(self, rows: list[tuple[int, str]]) -> None:
        self.rows = rows
        self.labels = Labels([public_id for _, public_id in rows])
        self._first, self.last = (rows[0][0], rows[-1][0]) if rows else (0, 0)
        self._places = np.full(self.last - self._first + 3, -1, np.int32)
        self._places[[key - self._first + 1 for key, _ in rows]] = np.arange(len(rows))

    def places(self, keys: np.ndarray) -> np.ndarray:
        """-1 for a key whose row has been deleted."""
        return self._places.take(keys - (self._first - 1), mode="clip")


def _opinions() -> Iterator[Batch]:
    """In the order of their keys. Joining the ids on here is far quicker than in the database."""
    words = Labels([kind.word for kind in sorted(Kind)])
    stored = "movies_opinion WHERE user_id > %s AND user_id <= %s"
    ids_after = "SELECT id, public_id FROM {} WHERE id > %s {} ORDER BY id"
    movies = _Ids([])
    for after, last in db.key_ranges(User, USERS_PER_QUERY, Progress(), "Reading likes"):
        packed, time = read_columns([PACKED, "time"], stored, [after, after, last])
        users = _Ids(db.fetch(ids_after.format("movies_user", "AND id <= %s"), [after, last]))
        if new := db.fetch(ids_after.format("movies_movie", ""), [movies.last]):
            movies = _Ids(movies.rows + new)
        user = users.places((packed >> KIND_BITS + MOVIE_BITS) + after)
        movie = movies.places((packed >> KIND_BITS) % 2**MOVIE_BITS)
        order = np.argsort(packed, kind="stable")
        order = order[(user[order] >= 0) & (movie[order] >= 0)]
        yield (
            TextColumn(users.labels, user[order]),
            TextColumn(movies.labels, movie[order]),
            TextColumn(words, packed[order] % 2**KIND_BITS),
            TimeColumn(time[order]),
        )
