"""From the database to a `Recommender`, and from that to a snapshot."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from django.utils import timezone

from recommender.movies.constants import Kind
from recommender.movies.limits import ERASURE_DELAY
from recommender.movies.models import User
from recommender.movies.operations.overlay import stored_details
from recommender.movies.serving.recommender import Recommender
from recsite.core import db
from recsite.core.domains import Built, Summary
from recsite.core.progress import Progress

USERS_PER_QUERY = 2_000


class Chunk(NamedTuple):
    """Some users, and the numbers that were read for them. `ends` marks each user's last."""

    users: list[str]
    numbers: np.ndarray
    ends: np.ndarray


class RowCollector:
    """Builds the rows of a sparse matrix, a chunk of users at a time."""

    def __init__(self) -> None:
        self._counts, self._columns = [np.zeros(1, np.int64)], [np.zeros(0, np.int32)]

    def add(self, columns: np.ndarray, wanted: np.ndarray, ends: np.ndarray) -> None:
        self._counts.append(np.diff(np.cumsum(wanted)[ends], prepend=0))
        self._columns.append(columns[wanted])

    def finish(self) -> tuple[np.ndarray, np.ndarray]:
        self._columns = [np.concatenate(self._columns)]
        return np.concatenate(self._counts).cumsum(), self._columns[0]


def read_everything(progress: Progress) -> Recommender:
    movies = stored_details()
    column_of = _columns_by_key([movie.key for movie in movies])
    user_ids: list[str] = []
    likes, hidden = RowCollector(), RowCollector()
    signed_key = f"CASE kind WHEN {Kind.LIKE} THEN movie_id ELSE -movie_id END"
    for users, keys, ends in _chunks(f"({signed_key})", f"kind <> {Kind.NONE}", progress):
        user_ids += users
        columns = column_of.take(np.abs(keys), mode="clip")
        likes.add(columns, (columns >= 0) & (keys > 0), ends)
        hidden.add(columns, (columns >= 0) & (keys < 0), ends)

    progress.step("Indexing likes")
    return Recommender.from_rows(
        user_ids,
        [movie.id for movie in movies],
        *likes.finish(),
        hidden=hidden.finish(),
        details=[movie.details for movie in movies],
    )


def read_dated_likes(progress: Progress) -> tuple[Any, np.ndarray]:
    """A sparse matrix of users and movies, and the time of each of its entries."""
    from scipy.sparse import csr_array

    keys = [key for (key,) in db.fetch("SELECT id FROM movies_movie ORDER BY id")]
    column_of, likes, times = _columns_by_key(keys), RowCollector(), [np.zeros(0, np.int64)]
    pair = "(movie_id || ',' || time)"
    for _, numbers, ends in _chunks(pair, f"kind = {Kind.LIKE}", progress, width=2):
        columns = column_of.take(numbers[::2], mode="clip")
        likes.add(columns, columns >= 0, ends)
        times.append(numbers[1::2][columns >= 0])
    indptr, columns = likes.finish()
    entries = np.ones(len(columns), np.bool_), columns, indptr
    return csr_array(entries, (len(indptr) - 1, len(keys))), np.concatenate(times)


def pack(recommender: Recommender, last: Summary, progress: Progress) -> Built:
    """Keeps the model unless it is outdated, or has long held traces of a user who was erased."""
    now = timezone.now().timestamp()
    erased = last.get("erased") or (now if recommender.has_removed_users else None)
    if recommender.needs_training or (erased and erased < now - ERASURE_DELAY.total_seconds()):
        progress.step("Learning which movies go together")
        recommender.train()
        erased = None
    summary = {
        "users": recommender.user_count,
        "movies": recommender.movie_count,
        "likes": recommender.total_likes,
        "settings": recommender.settings,
        "validation": recommender.validation,
    }
    return Built(recommender.to_arrays(), summary | ({"erased": erased} if erased else {}))


def _columns_by_key(keys: list[int]) -> np.ndarray:
    """-1 for no movie. The last entry stands for every movie that was created after this point."""
    column_of = np.full(max(keys, default=0) + 2, -1, np.int32)
    column_of[keys] = np.arange(len(keys))
    return column_of


def _chunks(value: str, condition: str, progress: Progress, width: int = 1) -> Iterator[Chunk]:
    """`width` numbers for each opinion, starting with its movie's key.

    They come as one string for each user: a Python row for each opinion is five times slower.
    """
    # A 0, which is no movie's key, ends each user's opinions.
    end = "0," * width
    query = (
        f"SELECT public_id, (SELECT {db.joined(value, ',')} FROM movies_opinion"
        f" WHERE user_id = u.id AND {condition}) FROM movies_user u WHERE id > %s AND id <= %s"
    )
    for span in db.key_ranges(User, USERS_PER_QUERY, progress, "Reading likes"):
        rows = db.fetch(query, span)
        text = "".join(f"{opinions},{end}" if opinions else end for _, opinions in rows)
        numbers = np.fromstring(text, np.int64, sep=",")
        yield Chunk([user for user, _ in rows], numbers, numbers[::width] == 0)
