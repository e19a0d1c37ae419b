"""A table of likes or ratings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recommender.movies.importing.formats import feedback, movielens, written_ratings
from recommender.movies.importing.formats.catalogue import MOVIE
from recommender.movies.importing.formats.feedback import UNSTATED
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

PLAIN_RATING_SPELLINGS = (
    *("rating", "ratings", "user_rating", "score", "stars", "rate", "vote", "value"),
)
RATING_SPELLINGS = (*PLAIN_RATING_SPELLINGS, "my_rating", "your_rating", "my_score", "star_rating")
MORE_TIME_SPELLINGS = (
    *("rated_at", "date_rated", "liked_at", "watched_at", "watched_date", "viewed_at"),
    *("event_time", "event_timestamp"),
)
OTHER_COLUMNS = [
    MOVIE,
    Column("rating", RATING_SPELLINGS),
    Column("timestamp", (*TIME_SPELLINGS, *MORE_TIME_SPELLINGS)),
    Column("opinion", ("opinion", "liked", "like")),
]
AN_OPINION = "like, dislike, seen or none, nor a word that `--feedback` explains"


class LikesBatch(NamedTuple):
    """The good rows. `ratings` has NaN, `times` NO_TIME and `kinds` UNSTATED for an empty cell."""

    users: Coded
    movies: Coded
    columns: dict[str, np.ndarray]

    def unrated(self) -> int:
        """The rows of a table of ratings that have neither a rating nor an opinion."""
        if "ratings" not in self.columns:
            return 0
        is_unstated = self.columns.get("kinds", UNSTATED) == UNSTATED
        return int(np.sum(np.isnan(self.columns["ratings"]) & is_unstated))


@dataclass
class LikesFile:
    table: Table
    format: str
    # The format's own scale. Other files borrow MovieLens's header, so there it is only a hint.
    scale: int | None
    scale_is_hint: bool
    user: str | None
    vocabulary: feedback.Vocabulary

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
            ratings = written_ratings.read(batch, self.scale)
            columns["ratings"] = ratings.clip(-1e30, 1e30).astype(np.float32)
            columns["lines"] = batch.lines.astype(np.uint32)
        if "timestamp" in self.table:
            columns["times"] = batch.times("timestamp")
        if "opinion" in self.table:
            kinds = batch.parsed("opinion", self.vocabulary.parse, UNSTATED, AN_OPINION, {""})
            batch.skip(kinds == feedback.SKIPPED, "feedback to be skipped")
            columns["kinds"] = kinds.astype(np.int8)
        return columns


def open_likes(
    file: SourceFile, user: str | None, options: ReadOptions, explained: Sequence[str] = ()
) -> LikesFile:
    """`explained` gives the meaning of further words for feedback, each as WORD=MEANING."""
    columns = [Column("user", (*USER_SPELLINGS, "customer_id"), required=not user), *OTHER_COLUMNS]
    try:
        table = open_table(file, columns, options)
    except NoHeaderError:
        known = movielens.open_headerless(file, movielens.RATINGS_LAYOUTS, columns, options)
        if known is None:
            raise
        table, name, scale, is_hint = known[0], known[1].name, known[1].scale, False
    else:
        name, scale = ("MovieLens", 5) if movielens.has_ratings_header(table) else ("table", None)
        is_hint = True
    if user and "user" in table:
        raise UserError(f"{file.name} has a user column, so it does not take `--user`.")
    if stated := written_ratings.stated_scale(table):
        scale, is_hint = stated, False
    heading = table.heading("opinion") if "opinion" in table else ""
    vocabulary = feedback.Vocabulary(explained, "rating" in table, heading)
    return LikesFile(table, name, scale, is_hint, user, vocabulary)
