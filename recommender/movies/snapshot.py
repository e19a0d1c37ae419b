"""From the database to a `Recommender`."""

from collections.abc import Collection

import numpy as np

from recommender.movies.kinds import Kind
from recommender.movies.models import Movie
from recommender.movies.recommender import Recommender
from recsite.core import database
from recsite.core.domains import Built
from recsite.core.work import Work

USERS_PER_QUERY = 10_000


def read_everything(work: Work) -> Recommender:
    movies = database.fetch("SELECT id, public_id FROM movies_movie")
    movie_keys = [key for key, _ in movies]
    # The last entry stands for every movie that was created after this point.
    column_of = np.full(max(movie_keys, default=0) + 2, -1, np.int32)
    column_of[movie_keys] = np.arange(len(movies))

    [(last_user,)] = database.fetch("SELECT COALESCE(MAX(id), 0) FROM movies_user")
    work.step("Reading likes", total=last_user)
    user_ids: list[str] = []
    counts, columns = [np.zeros(1, np.int64)], [np.zeros(0, np.int32)]
    for after in range(0, last_user, USERS_PER_QUERY):
        users = _likes_as_text(after, after + USERS_PER_QUERY)
        # A 0, which is no movie's key, ends each user's likes.
        text = "".join(f"{likes},0," if likes else "0," for _, likes in users)
        keys = np.fromstring(text, np.int32, sep=",")
        liked = column_of.take(keys, mode="clip")
        is_known = liked >= 0
        user_ids += [user for user, _ in users]
        counts.append(np.diff(np.cumsum(is_known)[keys == 0], prepend=0))
        columns.append(liked[is_known])
        work.advance(USERS_PER_QUERY)

    work.step("Indexing likes")
    indptr, movie_columns = np.concatenate(counts).cumsum(), np.concatenate(columns)
    del columns
    return Recommender.from_rows(user_ids, [movie for _, movie in movies], indptr, movie_columns)


def reread_users(recommender: Recommender, users: Collection[str]) -> None:
    if not users:
        return
    given, values = database.text_rows(users)
    # Movie ids cannot hold a slash.
    likes = dict(
        database.fetch(
            f"SELECT public_id, (SELECT {database.joined('m.public_id', '/')}"
            " FROM movies_opinion o JOIN movies_movie m ON m.id = o.movie_id"
            f" WHERE o.user_id = u.id AND o.kind = {Kind.LIKE})"
            f" FROM {given} JOIN movies_user u ON public_id = value",
            [values],
        )
    )
    for user in users:
        if user in likes:
            recommender.set_likes(user, likes[user].split("/") if likes[user] else [])
        else:
            recommender.remove_user(user)


def pack(recommender: Recommender) -> Built:
    summary = {
        "users": recommender.user_count,
        "movies": Movie.objects.count(),
        "likes": recommender.total_likes,
    }
    return Built(recommender.to_arrays(), summary)


def _likes_as_text(after: int, up_to: int) -> list[tuple[str, str | None]]:
    """One string of movie keys for each user: a Python row for each like is five times slower."""
    return database.fetch(
        f"SELECT public_id, (SELECT {database.joined('movie_id', ',')} FROM movies_opinion"
        f" WHERE user_id = u.id AND kind = {Kind.LIKE})"
        " FROM movies_user u WHERE id > %s AND id <= %s",
        [after, up_to],
    )
