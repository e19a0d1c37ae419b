"""Storing many opinions at once. The newest wins, and the later one on a tie."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from django.utils import timezone

from recommender.movies.constants import MOVIES, USERS, VIEWING, Kind, Precedence
from recommender.movies.models import Opinion, User
from recommender.movies.operations import catalogue, conflicts
from recommender.movies.operations.ratings import Scale
from recsite.core import db
from recsite.core.errors import UserError
from recsite.core.importing.storing import first_seen
from recsite.core.importing.tables.dates import MICROSECOND, to_microseconds
from recsite.core.limits import CLOCK_SKEW
from recsite.core.snapshots import changes

TOLERATED_SKEW = CLOCK_SKEW // MICROSECOND


class Opinions(NamedTuple):
    """Parallel arrays. `users` are places in a list of ids, and `movies` are primary keys."""

    users: np.ndarray
    movies: np.ndarray
    times: np.ndarray
    # Each a `Kind`, or VIEWING.
    kinds: np.ndarray
    # Each a `Precedence`, or NaN.
    precedences: np.ndarray | None = None

    def take(self, rows: np.ndarray | slice) -> Opinions:
        return Opinions._make([None if column is None else column[rows] for column in self])

    def in_key_order(self) -> Opinions:
        """Sorted, which loads several times faster, and without the rows that cannot count.

        A pair keeps its newest opinion, and a newer viewing unless that is a like or a dislike.
        """
        pairs = self.users.astype(np.int64) << 32 | self.movies
        if (pairs[1:] > pairs[:-1]).all():
            return self
        order = np.argsort(pairs, kind="stable")
        is_repeated = np.diff(pairs[order]) == 0
        if is_repeated.any():
            contested = np.r_[is_repeated, False] | np.r_[False, is_repeated]
            rivals = order[contested]
            is_viewing = self.kinds[rivals] == VIEWING
            rivals = rivals[np.lexsort((self.times[rivals], is_viewing, pairs[rivals]))]
            order[contested] = rivals
            is_kept = ~contested
            is_kept[contested] = _winners(pairs[rivals], self.times[rivals], self.kinds[rivals])
            order = order[is_kept]
        return self.take(order)

    def believed(self, now: int) -> Opinions:
        """Times a little ahead are kept. Those far ahead become `now`, and keep their order."""
        is_far = self.times > now + TOLERATED_SKEW
        if not is_far.any():
            return self
        distinct, ranks = np.unique(self.times[is_far], return_inverse=True)
        times = self.times.copy()
        times[is_far] = now - (len(distinct) - 1 - ranks)
        return self._replace(times=times)


def store_rows(rows: Sequence[Mapping[str, Any]], scale: float | None = None) -> int:
    """Store rows whole or not at all. Returns how many changed anything.

    Each has `user` and `movie`, and perhaps `rating`, `timestamp` and `opinion` (as in `kinds`).
    """
    kinds = _kinds_of(rows, scale)
    if not rows:
        return 0
    users = [row["user"] for row in rows]
    place_of = {user: place for place, user in enumerate(users)}
    with changes.writing(MOVIES) as entry:
        now = timezone.now()
        opinions = Opinions(
            np.array([place_of[user] for user in users]),
            np.array(catalogue.keys_for([row["movie"] for row in rows])),
            np.array([to_microseconds(row.get("timestamp") or now) for row in rows]),
            kinds,
        ).in_key_order()
        entry.touch(USERS, users)
        is_undated = opinions.times == to_microseconds(now)
        dated = _as_first_received(opinions.take(~is_undated), users, to_microseconds(now))
        return store(dated, users) + store(opinions.take(is_undated), users, made_now=True)


def store(opinions: Opinions, user_ids: Sequence[str], made_now: bool = False) -> int:
    """Store opinions that are in key order, while writing to movies. Returns how many changed."""
    if not len(opinions.users):
        return 0
    places, counts = np.unique(opinions.users, return_counts=True)
    keys = np.array(db.keys_for(User, [user_ids[place] for place in places.tolist()]))
    keyed = opinions._replace(users=np.repeat(keys, counts))
    replacing = conflicts.OVERRULE if made_now else conflicts.KEEP_NEWEST
    is_viewing = keyed.kinds == VIEWING
    if not is_viewing.any():
        return _insert(keyed, replacing)
    viewings, count = keyed.take(is_viewing), int(is_viewing.sum())
    viewings = viewings._replace(
        kinds=np.full(count, Kind.SEEN), precedences=np.full(count, Precedence.VIEWED)
    )
    changed = _insert(keyed.take(~is_viewing), replacing)
    return changed + _insert(viewings, conflicts.VIEW_NOW if made_now else conflicts.VIEW)


def _winners(pairs: np.ndarray, times: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """A mask over rows that are sorted by pair, then with the viewings last, then by time."""
    is_viewing = kinds == VIEWING
    is_last = np.r_[(pairs[1:] != pairs[:-1]) | (is_viewing[1:] != is_viewing[:-1]), True]
    last = np.flatnonzero(is_last)
    is_same_pair = pairs[last[1:]] == pairs[last[:-1]]
    opinion, viewing = last[:-1][is_same_pair], last[1:][is_same_pair]
    is_verdict = np.isin(kinds[opinion], (Kind.LIKE, Kind.DISLIKE))
    is_last[viewing[is_verdict | (times[viewing] <= times[opinion])]] = False
    return is_last


def _kinds_of(rows: Sequence[Mapping[str, Any]], scale: float | None) -> np.ndarray:
    ratings = np.array([row.get("rating") for row in rows], float)
    stated = np.array([row.get("opinion") for row in rows], float)
    if scale is None and (np.isnan(stated) & ~np.isnan(ratings)).any():
        raise UserError(
            "These likes have ratings, so give the highest possible one, as in ?scale=5."
        )
    if (outside := np.flatnonzero(Scale(scale).excludes(ratings))).size:
        raise UserError(f"[{outside[0]}].rating: {Scale(scale).objection(ratings[outside[0]])}")
    return np.where(np.isnan(stated), Scale(scale).kinds(ratings), stated).astype(np.int8)


def _as_first_received(opinions: Opinions, user_ids: Sequence[str], now: int) -> Opinions:
    """A retry must not look newer, so rows far ahead take the time of their first arrival."""
    far = opinions.take(opinions.times > now + TOLERATED_SKEW)
    if not len(far.users):
        return opinions
    users = [user_ids[place] for place in far.users.tolist()]
    rows = zip(users, far.movies.tolist(), far.times.tolist(), far.kinds.tolist(), strict=True)
    digest = hashlib.sha256(repr(sorted(rows)).encode()).hexdigest()
    times = opinions.times.copy()
    times[times > now + TOLERATED_SKEW] = far.believed(
        min(to_microseconds(first_seen(digest)), now)
    ).times
    return opinions._replace(times=times)


def _insert(opinions: Opinions, on_conflict: str) -> int:
    if not len(opinions.users):
        return 0
    names = "user_id", "movie_id", "time", "kind", "precedence"
    columns = {name: each for name, each in zip(names, opinions, strict=True) if each is not None}
    return db.insert_many(Opinion, columns, on_conflict if _may_clash(opinions) else "")


def _may_clash(opinions: Opinions) -> bool:
    """Users with no opinions yet, as in a first import, can skip the slower merge."""
    span = [int(opinions.users.min()), int(opinions.users.max())]
    probe = "SELECT 1 FROM movies_opinion WHERE user_id BETWEEN %s AND %s ORDER BY user_id LIMIT 1"
    return bool(db.fetch(probe, span))
