"""Holds some likes out, and asks for them again."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from recommender.movies.engine.history import LIKE, Histories, History
from recommender.movies.engine.item_model.activity import Activity
from recommender.movies.engine.item_model.blend import LONGEST_HISTORY

# Only a tenth, so that what is learned from is close to the whole.
HELD_OUT_SHARE = 0.1
# The held-out time is asked about at this many moments, so that no one day's hits decide the blend.
MOMENTS = 8
ENOUGH_QUESTIONS, MOST_QUESTIONS = 3000, 10_000


class Question(NamedTuple):
    history: History
    wanted: np.ndarray  # movies


class Moment(NamedTuple):
    activity: Activity  # as it stood
    questions: list[Question]


class Split(NamedTuple):
    known: Histories  # what may be learned from
    moments: list[Moment]

    @property
    def wanted_count(self) -> int:
        return sum(len(each.wanted) for moment in self.moments for each in moment.questions)


def latest_events(times: np.ndarray, undated: np.ndarray, share: float) -> np.ndarray:
    """Flags for about that share of the events, by the calendar. A moment is never divided."""
    dated = ~np.isin(times, undated)
    ordered = np.sort(times[dated])
    count = min(round(share * len(times)), len(ordered) // 2)
    if not count:
        return np.zeros(len(times), np.bool_)
    cutoff = ordered[-count]
    with_cutoff = len(ordered) - ordered.searchsorted(cutoff)
    return dated & (times >= cutoff if with_cutoff <= 3 * count else times > cutoff)


def time_split(histories: Histories, movie_count: int, undated: np.ndarray) -> Split:
    """At several moments of the last stretch of time, what did each user like next?"""
    events, users = histories.events, histories.users()
    late = latest_events(events.times, undated, HELD_OUT_SHARE)
    known, moments = histories.where(~late), []
    times = np.sort(events.times[late])
    moment_times = np.unique(times[:: len(times) // MOMENTS + 1]).tolist()
    activity, counted = Activity.of(known.events, movie_count, undated), ~late
    # Each question copies a history, so a huge one is asked about only once at each moment.
    is_usual = np.diff(histories.starts) <= LONGEST_HISTORY
    for time, next_time in pairwise([*moment_times, np.inf]):
        past = ~late | (events.times < time)
        activity, counted = activity.after(events.at(past & ~counted)), past
        later = np.flatnonzero(~past & (events.kinds == LIKE))
        is_first = np.diff(users[later], prepend=-1) > 0
        asked = [
            (like, time) for like in _sample(later[is_first], MOST_QUESTIONS // len(moment_times))
        ]
        # Where few users were active, they are asked about their further likes too.
        further = later[~is_first & (events.times[later] < next_time) & is_usual[users[later]]]
        missing = max(0, ENOUGH_QUESTIONS // len(moment_times) - len(asked))
        asked += [(like, events.times[like]) for like in _sample(further, missing)]
        questions = [
            _question(histories.of(users[like]), when, events.times[like], undated)
            for like, when in asked
        ]
        moments.append(Moment(activity, [each for each in questions if len(each.history.movies)]))
    return Split(known, moments)


def _question(events: History, asked_at: float, liked_at: float, undated: np.ndarray) -> Question:
    is_past = (events.times < asked_at) | (events.times[:, None] == undated).any(axis=1)
    is_wanted = (events.times == liked_at) & (events.kinds == LIKE)
    return Question(events.at(is_past), events.movies[is_wanted])


def random_splits(histories: Histories, movie_count: int, undated: np.ndarray) -> Iterator[Split]:
    """Each holds out another tenth of the likes."""
    fold_count = round(1 / HELD_OUT_SHARE)
    folds = np.random.default_rng(0).integers(fold_count, size=histories.starts[-1], dtype=np.int8)
    for fold in range(fold_count):
        chosen = (folds == fold) & (histories.events.kinds == LIKE)
        known, held_out = histories.where(~chosen), histories.where(chosen)
        users = np.flatnonzero((np.diff(known.starts) > 0) & (np.diff(held_out.starts) > 0))
        questions = [
            Question(known.of(user), held_out.of(user).movies)
            for user in _sample(users, MOST_QUESTIONS)
        ]
        yield Split(known, [Moment(Activity.of(known.events, movie_count, undated), questions)])


def _sample(items: np.ndarray, count: int) -> list[int]:
    """In a random order, so that any first few are a fair sample too."""
    return np.random.default_rng(len(items)).permutation(items)[:count].tolist()
