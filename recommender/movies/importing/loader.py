"""Storing a spooled file of likes, in short transactions."""

from collections.abc import Iterator

import numpy as np

from recommender.movies.constants import MOVIES, USERS, Kind
from recommender.movies.importing.formats.likes import UNSTATED
from recommender.movies.importing.spool import Spool
from recommender.movies.limits import MOST_OVERLAID
from recommender.movies.operations import bulk, catalogue
from recommender.movies.operations.bulk import Opinions
from recommender.movies.operations.ratings import Scale
from recsite.core.db import database
from recsite.core.importing.reports import ImportReport, first_imported
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.tables.batches import NO_TIME
from recsite.core.importing.tables.dates import to_microseconds
from recsite.core.progress import Progress
from recsite.core.snapshots import changes

# Other writers wait for one transaction, which takes about a twentieth of a second.
ROWS_PER_TRANSACTION = 100_000


def load(
    spool: Spool, file: SourceFile, scale: Scale, report: ImportReport, progress: Progress
) -> None:
    # A repeated import must not look newer, so "now" is when this content was first seen.
    now = to_microseconds(first_imported(file))
    user_ids, movie_ids = list(spool.users), list(spool.movies)
    movie_keys = np.zeros(len(movie_ids), np.int32)
    counts = np.zeros(len(Kind), np.int64)
    progress.step("Storing likes", total=spool.count)
    for run in spool.runs():
        rows = _within_scale(run, scale, file, report)
        _create_movies(rows["movies"], movie_ids, movie_keys)
        kinds = _kinds(rows, scale)
        opinions = Opinions(
            rows["users"].copy(), movie_keys[rows["movies"]], _times(rows, now), kinds
        )
        opinions = opinions.in_key_order().believed(now)
        counts += np.bincount(opinions.kinds, minlength=len(Kind))
        report.skipped += len(rows) - len(opinions.users)
        progress.advance(len(run) - len(opinions.users))
        for part in _transactions(opinions):
            database.let_writers_pass()
            with changes.writing(MOVIES) as entry:
                changed = bulk.store(part, user_ids)
                if changed and len(user_ids) > MOST_OVERLAID:
                    entry.require_rebuild()
                elif changed:
                    entry.touch(USERS, [user_ids[place] for place in np.unique(part.users)])
            report.stored += changed
            report.unchanged += len(part.users) - changed
            progress.advance(len(part.users))
    report.facts["opinions"] = {
        kind.word: int(counts[kind]) for kind in Kind if kind != Kind.NONE or counts[kind]
    }


def _within_scale(
    rows: np.ndarray, scale: Scale, file: SourceFile, report: ImportReport
) -> np.ndarray:
    if "ratings" not in (rows.dtype.names or ()):
        return rows
    outside = scale.excludes(rows["ratings"])
    for line, rating in rows[outside][["lines", "ratings"]].tolist():
        report.reject(file.name, line, scale.objection(rating))
    return rows[~outside] if outside.any() else rows


def _create_movies(places: np.ndarray, movie_ids: list[str], movie_keys: np.ndarray) -> None:
    """Fill in the keys that these rows need."""
    is_used = np.bincount(places, minlength=len(movie_ids)) > 0
    needed = np.flatnonzero(is_used & (movie_keys == 0))
    for start in range(0, len(needed), catalogue.MOVIES_PER_TRANSACTION):
        some = needed[start : start + catalogue.MOVIES_PER_TRANSACTION]
        with changes.writing(MOVIES):
            movie_keys[some] = catalogue.keys_for([movie_ids[place] for place in some.tolist()])


def _kinds(rows: np.ndarray, scale: Scale) -> np.ndarray:
    names = rows.dtype.names or ()
    kinds = np.full(len(rows), Kind.LIKE, np.int8)
    if "ratings" in names:
        kinds = scale.kinds(rows["ratings"])
    return np.where(rows["kinds"] == UNSTATED, kinds, rows["kinds"]) if "kinds" in names else kinds


def _times(rows: np.ndarray, now: int) -> np.ndarray:
    if "times" not in (rows.dtype.names or ()):
        return np.full(len(rows), now)
    return np.where(rows["times"] == NO_TIME, now, rows["times"])


def _transactions(opinions: Opinions) -> Iterator[Opinions]:
    """Parts that end with a user's last row, so that new users are never merged."""
    start = 0
    while start < len(opinions.users):
        last_user = opinions.users[: start + ROWS_PER_TRANSACTION][-1]
        end = start + int(np.searchsorted(opinions.users[start:], last_user, side="right"))
        yield opinions.take(slice(start, end))
        start = end
