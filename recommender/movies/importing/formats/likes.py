"""A table of likes or ratings."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recommender.movies.constants import Kind
from recommender.movies.importing.formats import movielens
from recommender.movies.importing.formats.catalogue import MOVIE
from recsite.core.errors import UserError
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.tables.batches import Batch, Coded
from recsite.core.importing.tables.columns import (
    TIME_SPELLINGS,
    USER_SPELLINGS,
    Column,
    ReadOptions,
)
from recsite.core.importing.tables.reading import NoHeaderError, Table, open_table
from recsite.core.progress import Progress

UNSTATED = -1
OPINION_WORDS = {kind.word: kind for kind in Kind} | {
    **dict.fromkeys(("liked", "yes", "true", "1"), Kind.LIKE),
    **dict.fromkeys(("disliked", "-1"), Kind.DISLIKE),
    **dict.fromkeys(("watched", "no", "false", "0"), Kind.SEEN),
}
OTHER_COLUMNS = [
    MOVIE,
    Column(
        "rating", ("rating", "ratings", "user_rating", "score", "stars", "rate", "vote", "value")
    ),
    Column("timestamp", (*TIME_SPELLINGS, "rated_at", "date_rated", "liked_at")),
    Column("opinion", ("opinion", "liked", "like")),
]


class LikesBatch(NamedTuple):
    """The good rows. `ratings` has NaN, `times` NO_TIME and `kinds` UNSTATED for an empty cell."""

    users: Coded
    movies: Coded
    columns: dict[str, np.ndarray]


@dataclass
class LikesFile:
    table: Table
    format: str
    # The format's own scale. Other files borrow MovieLens's header, so there it is only a hint.
    scale: int | None
    scale_is_hint: bool
    user: str | None

    def batches(self, report: ImportReport, progress: Progress) -> Iterator[LikesBatch]:
        for batch in self.table.batches(report, progress):
            everyone = Coded([self.user or ""], np.zeros(len(batch), np.int32))
            users, movies = everyone if self.user else batch.ids("user"), batch.ids("movie")
            columns = self._optional_columns(batch)
            good = slice(None) if batch.good.all() else batch.good
            yield LikesBatch(
                Coded(users.values, users.codes[good]),
                Coded(movies.values, movies.codes[good]),
                {name: column[good] for name, column in columns.items()},
            )

    def _optional_columns(self, batch: Batch) -> dict[str, np.ndarray]:
        columns = {}
        if "rating" in self.table:
            columns["ratings"] = batch.numbers("rating").clip(-1e30, 1e30).astype(np.float32)
            columns["lines"] = batch.lines.astype(np.uint32)
        if "timestamp" in self.table:
            columns["times"] = batch.times("timestamp")
        if "opinion" in self.table:
            meaning = "like, dislike, seen or none"
            kinds = batch.parsed("opinion", _parse_opinion, UNSTATED, meaning, blanks={""})
            columns["kinds"] = kinds.astype(np.int8)
        return columns


def open_likes(file: SourceFile, user: str | None, options: ReadOptions) -> LikesFile:
    columns = [Column("user", (*USER_SPELLINGS, "customer_id"), required=not user), *OTHER_COLUMNS]
    try:
        table = open_table(file, columns, options)
    except NoHeaderError:
        known = movielens.open_headerless(file, movielens.RATINGS_LAYOUTS, columns, options)
        if known is None:
            raise
        likes = LikesFile(known[0], known[1].name, known[1].scale, False, user)
    else:
        name, scale = ("MovieLens", 5) if movielens.has_ratings_header(table) else ("table", None)
        likes = LikesFile(table, name, scale, True, user)
    if user and "user" in likes.table:
        raise UserError(f"{file.name} has a user column, so it does not take --user.")
    return likes


def _parse_opinion(text: str) -> Kind:
    if (kind := OPINION_WORDS.get(text.lower())) is None:
        raise ValueError(text)
    return kind
