"""Storing a spooled file of likes, in short transactions."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from recommender.movies.constants import MOVIES, USERS, VIEWING, Kind
from recommender.movies.importing.formats.feedback import UNSTATED
from recommender.movies.importing.spool import Spool
from recommender.movies.models import Movie, User
from recommender.movies.operations import bulk, catalogue
from recommender.movies.operations.bulk import Opinions
from recommender.movies.operations.ratings import Scale
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.storing import first_imported, rehearsal
from recsite.core.importing.tables.batches import NO_TIME
from recsite.core.importing.tables.columns import ReadOptions
from recsite.core.importing.tables.dates import in_plain_utc, to_microseconds
from recsite.core.progress import Progress
from recsite.core.snapshots import changes
from recsite.core.snapshots.backlog import BulkWrite

# Other writers wait for one transaction, which takes about a twentieth of a second.
ROWS_PER_TRANSACTION = 100_000
LARGEST_KEY = 2**31 - 1


class Reading(NamedTuple):
    """How a file's rows are to be taken."""

    options: ReadOptions
    scale: Scale
    zero_is_unrated: bool


def load(
    spool: Spool, file: SourceFile, reading: Reading, report: ImportReport, progress: Progress
) -> None:
    dry_run = reading.options.dry_run
    with rehearsal() if dry_run else nullcontext():
        # A repeated import must not look newer, so "now" is when this content was first seen.
        now = to_microseconds(first_imported(file))
    user_ids, movie_ids = list(spool.users), list(spool.movies)
    movie_keys = np.zeros(len(movie_ids), np.int32)
    counts = np.zeros(VIEWING + 1, np.int64)
    write = BulkWrite(MOVIES, progress)
    progress.step("Comparing likes" if dry_run else "Storing likes", total=spool.count)
    for run in spool.runs():
        rows = _within_scale(run, reading.scale, file, report)
        if reading.zero_is_unrated:
            rows = _without_zeros(rows, report)
        _fill_in_keys(rows["movies"], movie_ids, movie_keys, dry_run)
        kinds = _kinds(rows, reading.scale)
        reading.options.understanding.add_rows(_as_understood(rows, kinds, user_ids, movie_ids))
        opinions = Opinions(
            rows["users"].copy(), movie_keys[rows["movies"]], _times(rows, now), kinds
        )
        opinions = opinions.in_key_order().believed(now)
        counts += np.bincount(opinions.kinds, minlength=len(counts))
        report.skip("same user and movie as another row", len(rows) - len(opinions.users))
        progress.advance(len(run) - len(opinions.users))
        for part in _transactions(opinions):
            changed = _rehearse(part, user_ids) if dry_run else _store(part, user_ids, write)
            report.stored += changed
            report.unchanged += len(part.users) - changed
            progress.advance(len(part.users))
    counts[Kind.SEEN] += counts[VIEWING]
    report.facts["opinions"] = {
        kind.word: int(counts[kind]) for kind in Kind if kind != Kind.NONE or counts[kind]
    }


def _store(part: Opinions, user_ids: list[str], write: BulkWrite) -> int:
    with write.transaction() as entry:
        changed = bulk.store(part, user_ids)
        write.wrote(entry, changed, USERS, _users_of(part, user_ids))
    return changed


def _users_of(part: Opinions, user_ids: list[str]) -> Iterator[str]:
    for place in np.unique(part.users):
        yield user_ids[place]


def _rehearse(part: Opinions, user_ids: list[str]) -> int:
    """Every row of a new user would be stored, so only the others need trying."""
    places = {user_ids[place]: place for place in np.unique(part.users).tolist()}
    known = User.objects.only("public_id").in_bulk(places, field_name="public_id")
    old = part.take(np.isin(part.users, [places[user] for user in known]))
    changed = len(part.users) - len(old.users)
    if known:
        with rehearsal(), changes.writing(MOVIES):
            changed += bulk.store(old, user_ids)
    return changed


def _within_scale(
    rows: np.ndarray, scale: Scale, file: SourceFile, report: ImportReport
) -> np.ndarray:
    if "ratings" not in (rows.dtype.names or ()):
        return rows
    outside = scale.excludes(rows["ratings"])
    for line, rating in rows[outside][["lines", "ratings"]].tolist():
        report.reject(file.name, line, scale.objection(rating))
    return rows[~outside] if outside.any() else rows


def _without_zeros(rows: np.ndarray, report: ImportReport) -> np.ndarray:
    """A row that is not rated says nothing, unless it has an opinion too."""
    is_silent = rows["ratings"] == 0
    rows["ratings"][is_silent] = np.nan
    if "kinds" in (rows.dtype.names or ()):
        is_silent &= rows["kinds"] == UNSTATED
    report.skip("not rated", int(is_silent.sum()))
    return rows[~is_silent]


def _fill_in_keys(
    places: np.ndarray, movie_ids: list[str], movie_keys: np.ndarray, dry_run: bool
) -> None:
    """Find or create the movies that these rows need."""
    is_used = np.bincount(places, minlength=len(movie_ids)) > 0
    needed = np.flatnonzero(is_used & (movie_keys == 0))
    for start in range(0, len(needed), catalogue.MOVIES_PER_TRANSACTION):
        some = needed[start : start + catalogue.MOVIES_PER_TRANSACTION]
        ids = [movie_ids[place] for place in some.tolist()]
        if dry_run:
            movie_keys[some] = _keys_without_creating(ids, LARGEST_KEY - some)
        else:
            with changes.writing(MOVIES):
                movie_keys[some] = catalogue.keys_for(ids)


def _keys_without_creating(movies: list[str], stand_ins: np.ndarray) -> list[int]:
    merged = catalogue.merged_into(movies)
    ids = [merged.get(movie, movie) for movie in movies]
    keys = dict(Movie.objects.filter(public_id__in=ids).values_list("public_id", "pk"))
    return [keys.get(movie, stand_in) for movie, stand_in in zip(ids, stand_ins, strict=True)]


def _kinds(rows: np.ndarray, scale: Scale) -> np.ndarray:
    """A stated opinion outranks the row's rating, which outranks a mere viewing."""
    names = rows.dtype.names or ()
    if "ratings" not in names:
        kinds = np.full(len(rows), Kind.LIKE, np.int8)
    else:
        kinds = scale.kinds(rows["ratings"])
    if "kinds" not in names:
        return kinds
    is_open = rows["kinds"] == UNSTATED
    if "ratings" in names:
        is_open |= (rows["kinds"] == VIEWING) & ~np.isnan(rows["ratings"])
    return np.where(is_open, kinds, rows["kinds"])


def _as_understood(
    rows: np.ndarray, kinds: np.ndarray, user_ids: list[str], movie_ids: list[str]
) -> Iterator[dict[str, str]]:
    names = rows.dtype.names or ()
    for row, kind in zip(rows, kinds, strict=True):
        shown = {"user": user_ids[row["users"]], "movie": movie_ids[row["movies"]]}
        if "ratings" in names:
            shown["rating"] = "" if np.isnan(row["ratings"]) else f"{row['ratings']:g}"
        shown["opinion"] = "viewing" if kind == VIEWING else Kind(kind).word
        yield shown | {"time": in_plain_utc(row["times"] if "times" in names else NO_TIME)}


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
