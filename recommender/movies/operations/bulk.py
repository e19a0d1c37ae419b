"""Storing many opinions at once. The newest wins, and the later one on a tie."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from django.db import connection
from django.utils import timezone

from recommender.movies.constants import MOVIES, USERS
from recommender.movies.models import User
from recommender.movies.operations import catalogue
from recommender.movies.operations.ratings import Scale
from recsite.core.db import database
from recsite.core.errors import UserError
from recsite.core.importing.tables.dates import to_microseconds
from recsite.core.snapshots import changes

COLUMNS = "user_id, movie_id, time, kind"
KEEP_NEWEST = (
    "ON CONFLICT (user_id, movie_id) DO UPDATE SET time = excluded.time, kind = excluded.kind"
    " WHERE excluded.time > movies_opinion.time"
    " OR (excluded.time = movies_opinion.time AND excluded.kind <> movies_opinion.kind)"
)
SQLITE_ROWS_PER_STATEMENT = 200


class Opinions(NamedTuple):
    """Parallel arrays. `users` are places in a list of ids, and `movies` are primary keys."""

    users: np.ndarray
    movies: np.ndarray
    times: np.ndarray
    kinds: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Opinions":
        return Opinions(*(column[rows] for column in self))

    def in_key_order(self) -> "Opinions":
        """Sorted, which loads several times faster, and with only the winner of each pair."""
        pairs = self.users.astype(np.int64) << 32 | self.movies
        if (pairs[1:] > pairs[:-1]).all():
            return self
        order = np.argsort(pairs, kind="stable")
        is_repeated = np.diff(pairs[order]) == 0
        if is_repeated.any():
            contested = np.r_[is_repeated, False] | np.r_[False, is_repeated]
            rivals = order[contested]
            order[contested] = rivals[np.lexsort((self.times[rivals], pairs[rivals]))]
            order = order[np.r_[~is_repeated, True]]
        return self.take(order)


def store_rows(rows: Sequence[Mapping[str, Any]], scale: float | None = None) -> int:
    """Store `{"user", "movie"[, "rating"][, "timestamp"]}` rows, whole or not at all."""
    ratings = np.array([row.get("rating") for row in rows], float)
    if scale is None and not np.isnan(ratings).all():
        raise UserError(
            "These likes have ratings, so give the highest possible one, as in ?scale=5."
        )
    if (outside := np.flatnonzero(Scale(scale).excludes(ratings))).size:
        raise UserError(f"[{outside[0]}].rating: {Scale(scale).objection(ratings[outside[0]])}")
    if not rows:
        return 0
    users = [row["user"] for row in rows]
    place_of = {user: place for place, user in enumerate(users)}
    with changes.writing(MOVIES) as entry:
        now = timezone.now()
        opinions = Opinions(
            np.array([place_of[user] for user in users]),
            np.array(catalogue.keys_for([row["movie"] for row in rows])),
            np.array([to_microseconds(min(row.get("timestamp") or now, now)) for row in rows]),
            Scale(scale).kinds(ratings),
        )
        entry.touch(USERS, users)
        return store(opinions.in_key_order(), users)


def store(opinions: Opinions, user_ids: Sequence[str]) -> int:
    """Store opinions that are in key order, while writing to movies. Returns how many changed."""
    places, counts = np.unique(opinions.users, return_counts=True)
    keys = np.array(database.keys_for(User, [user_ids[place] for place in places.tolist()]))
    keyed = opinions._replace(users=np.repeat(keys, counts))
    return _copy_into_postgres(keyed) if database.is_postgres() else _insert_into_sqlite(keyed)


def _insert_into_sqlite(opinions: Opinions) -> int:
    rows = np.column_stack(opinions)
    whole = len(rows) - len(rows) % SQLITE_ROWS_PER_STATEMENT
    changed = 0
    for part, size in ((rows[:whole], SQLITE_ROWS_PER_STATEMENT), (rows[whole:], 1)):
        values = ", ".join(["(%s, %s, %s, %s)"] * size)
        with connection.cursor() as cursor:
            cursor.executemany(
                # OR FAIL spares a journal for each statement. An error undoes the transaction.
                f"INSERT OR FAIL INTO movies_opinion ({COLUMNS}) VALUES {values} {KEEP_NEWEST}",
                map(np.ndarray.tolist, part.reshape(-1, size * 4)),  # type: ignore[arg-type]
            )
            changed += max(cursor.rowcount, 0)
    return changed


def _copy_into_postgres(opinions: Opinions) -> int:
    """Users with no opinions yet, as in a first import, can skip the slower merge."""
    span = [int(opinions.users.min()), int(opinions.users.max())]
    probe = "SELECT 1 FROM movies_opinion WHERE user_id BETWEEN %s AND %s ORDER BY user_id LIMIT 1"
    if not database.fetch(probe, span):
        _copy(opinions, "movies_opinion")
        return len(opinions.users)
    database.execute("CREATE TEMPORARY TABLE arriving (LIKE movies_opinion)")
    _copy(opinions, "arriving")
    changed = database.execute(
        f"INSERT INTO movies_opinion ({COLUMNS}) SELECT {COLUMNS} FROM arriving {KEEP_NEWEST}"
    )
    database.execute("DROP TABLE arriving")
    return changed


def _copy(opinions: Opinions, table: str) -> None:
    """COPY's binary format: a row is its count of fields, then each field's length and value."""
    types = [np.dtype(code) for code in (">i4", ">i4", ">i8", ">i2")]
    fields = [np.dtype([("length", ">i4"), ("value", each)]) for each in types]
    rows = np.empty(
        len(opinions.users), [("count", ">i2"), *zip(opinions._fields, fields, strict=True)]
    )
    rows["count"] = len(types)
    for name, column, each in zip(opinions._fields, opinions, types, strict=True):
        rows[name]["length"], rows[name]["value"] = each.itemsize, column
    statement = f"COPY {table} ({COLUMNS}) FROM STDIN (FORMAT binary)"
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(statement) as copy,
    ):
        copy.write(b"PGCOPY\n\xff\r\n\0" + bytes(8) + rows.tobytes() + b"\xff\xff")
