"""From the database to a `Recommender`, and from that to a snapshot."""

import numpy as np
from django.utils import timezone

from recommender.movies.constants import Kind
from recommender.movies.engine.history import Histories, History
from recommender.movies.limits import ERASURE_DELAY
from recommender.movies.models import User
from recommender.movies.operations.overlay import MICROSECONDS, stored_details
from recommender.movies.serving.recommender import Recommender
from recsite.core import db
from recsite.core.db.columns import read_columns
from recsite.core.domains import Built, Summary
from recsite.core.progress import Progress

USERS_PER_QUERY = 2_000
USERS = "SELECT id, public_id FROM movies_user WHERE id > %s AND id <= %s ORDER BY id"
OPINIONS = f"movies_opinion WHERE user_id > %s AND user_id <= %s AND kind <> {Kind.NONE}"
# The movie and the kind travel as one number, since each column costs the database as much again.
KINDS = len(Kind)
COLUMNS = ["user_id", f"(movie_id * {KINDS} + kind)", "time"]


def read_everything(progress: Progress) -> Recommender:
    movies = stored_details()
    user_ids, histories = read_histories([movie.key for movie in movies], progress)
    progress.step("Indexing likes")
    movie_ids, details = [movie.id for movie in movies], [movie.details for movie in movies]
    return Recommender.from_histories(user_ids, movie_ids, histories, details)


def read_histories(movie_keys: list[int], progress: Progress) -> tuple[list[str], Histories]:
    """Every user's id and events. A movie's number is its position among the keys."""
    number_of = _numbers_by_key(movie_keys)
    user_ids: list[str] = []
    sizes, columns = [np.zeros(1, np.int64)], [[column] for column in History()]
    for span in db.key_ranges(User, USERS_PER_QUERY, progress, "Reading likes"):
        users = db.fetch(USERS, span)
        keys, coded, times = read_columns(COLUMNS, OPINIONS, span)
        user_keys = np.array([key for key, _ in users], np.int64)
        movies, kinds = number_of.take(coded // KINDS, mode="clip"), coded % KINDS
        # A user or movie that came or went during the read is left to the log of writes.
        kept = (movies >= 0) & np.isin(keys, user_keys)
        events = History(movies, kinds.astype(np.int8), times / MICROSECONDS).at(kept)
        chunk = Histories.grouped(user_keys.searchsorted(keys[kept]), events, len(users))
        user_ids += [user for _, user in users]
        sizes.append(np.diff(chunk.starts))
        for column, values in zip(columns, chunk.events, strict=True):
            column.append(values)
    # Each column's chunks are freed before the next is joined.
    events = History(*(np.concatenate(columns.pop(0)) for _ in History._fields))
    return user_ids, Histories(np.concatenate(sizes).cumsum(), events)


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


def _numbers_by_key(keys: list[int]) -> np.ndarray:
    """-1 for no movie. The last entry stands for every movie that was created after this point."""
    number_of = np.full(max(keys, default=0) + 2, -1, np.int32)
    number_of[keys] = np.arange(len(keys))
    return number_of
