"""How much each movie is liked and watched, over all time and of late."""

from typing import NamedTuple

import numpy as np

from recommender.movies.engine.history import DISLIKE, EXCLUDED, LIKE, UNDATED, Histories, History
from recommender.movies.engine.rows import ENTRIES_PER_CHUNK

HALF_LIFE_NAMES = ("3 hours", "1 day", "8 days", "64 days")
HALF_LIVES = np.array([1 / 8, 1, 8, 64]) * 86_400
# What turns a count at each half-life into a day's worth. Three hours are too few for a chart.
TREND_SCALES = (0, 1, 1 / 8, 1 / 64)
# Recent counts are half believed when all movies together have this many events.
CONVINCING_EVENTS = 50
# The most liked movie starts with this many recent events, and the others in proportion.
PRIOR_EVENTS = 3
NEGLIGIBLE = 1e-6
MINUTE = 60
# Many viewings and no likes may only mean that nobody was asked.
LEAST_APPROVAL = 0.25
# A moment is an import's when it has this share of all events, and this many for each of its users.
IMPORT_SHARE, IMPORT_EVENTS_PER_USER = 0.2, 2


class Norms(NamedTuple):
    """What a movie's counts are measured against. They are rounded, so few writes change them."""

    now: float
    like_share: float  # of all events
    most_likes: float
    log_likes: float  # of the usual like's movie
    beliefs: tuple[float, ...]  # by half-life: how far its counts are believed


class Activity(NamedTuple):
    """Counts by movie. Time stands at the latest event's minute, so old data keeps its trend."""

    likes: np.ndarray
    events: np.ndarray  # likes, dislikes and viewings
    recent: np.ndarray  # flat (half-lives, movies): likes and viewings, decayed
    now: float
    undated: np.ndarray  # times that say nothing about when an event took place

    @classmethod
    def of(cls, events: History, movie_count: int, undated: np.ndarray) -> Activity:
        likes, all_events = np.zeros((2, movie_count), np.int64)
        activity = cls(likes, all_events, np.zeros(len(HALF_LIVES) * movie_count), -np.inf, undated)
        for start in range(0, len(events.movies), ENTRIES_PER_CHUNK):
            activity = activity.after(events.at(slice(start, start + ENTRIES_PER_CHUNK)))
        return activity

    def after(self, added: History, removed: History = History()) -> Activity:  # noqa: B008
        movies, kinds, times = History.joined(added, removed)
        signs = np.repeat([1, -1], [len(added.movies), len(removed.movies)]) * (kinds != EXCLUDED)
        likes, events = self.likes.copy(), self.events.copy()
        np.add.at(likes, movies, signs * (kinds == LIKE))
        np.add.at(events, movies, signs)

        counted = (signs != 0) & (kinds != DISLIKE) & ~np.isin(times, self.undated)
        movies, times, signs = movies[counted], times[counted], signs[counted]
        now = max(self.now, float(times.max()) // MINUTE * MINUTE) if len(times) else self.now
        elapsed = now - self.now if now > self.now else 0
        recent = self._by_half_life() * np.exp2(-elapsed / HALF_LIVES)[:, None]
        for counts, half_life in zip(recent, HALF_LIVES, strict=True):
            np.add.at(counts, movies, signs * np.exp2(((times - now) / half_life).clip(-100)))
        return Activity(likes, events, recent.ravel(), now, self.undated)

    def with_room(self, movie_count: int) -> Activity:
        missing = movie_count - len(self.likes)
        if missing <= 0:
            return self
        return self._replace(
            likes=np.pad(self.likes, (0, missing)),
            events=np.pad(self.events, (0, missing)),
            recent=np.pad(self._by_half_life(), [(0, 0), (0, missing)]).ravel(),
        )

    def without(self, movie: int) -> Activity:
        kept = np.arange(len(self.likes)) != movie
        recent = (self._by_half_life() * kept).ravel()
        return self._replace(likes=self.likes * kept, events=self.events * kept, recent=recent)

    def renumbered(self, movies: np.ndarray) -> Activity:
        recent = self._by_half_life()[:, movies].ravel()
        return self._replace(likes=self.likes[movies], events=self.events[movies], recent=recent)

    @property
    def is_dated(self) -> bool:
        return self.now > -np.inf

    def norms(self) -> Norms:
        likes, totals = self.likes.astype(np.float32), self._by_half_life().sum(axis=1).clip(0)
        log_likes = float(np.log(1 + likes) @ likes) / max(1, int(self.likes.sum()))
        return Norms(
            self.now,
            _rounded(self.likes.sum() / max(1, self.events.sum())),
            _rounded(self.most_likes),
            _rounded(log_likes),
            tuple(map(_rounded, totals / (totals + CONVINCING_EVENTS))),
        )

    def changed_since(self, before: Activity) -> np.ndarray:
        """The movies whose counts differ, for an activity of as many movies at the same minute."""
        recent = self._by_half_life()[-1] != before._by_half_life()[-1]
        return np.flatnonzero(
            recent | (self.likes != before.likes) | (self.events != before.events)
        )

    def trend(self) -> np.ndarray:
        """Roughly each movie's recent likes. With few of those, it is ordered by popularity."""
        norms = self.norms()
        # A longer half-life counts only as far as the shorter ones are doubted.
        doubts = np.r_[1, 1, np.cumprod(1 - np.array(norms.beliefs[1:-1]))]
        recent = (doubts * TREND_SCALES).astype(np.float32) @ self._believed(norms)
        return recent * self.approval(norms) + self._prior(norms)

    def rises(self, norms: Norms) -> np.ndarray:
        """(half-lives, movies): the log of how far recent events lift a movie over its prior."""
        return np.log(1 + self._believed(norms) / self._prior(norms))

    def approval(self, norms: Norms) -> np.ndarray:
        """How often those who watch a movie like it, where 1 is usual."""
        likes, events = self.likes.astype(np.float32), self.events.astype(np.float32)
        return np.maximum((likes + 2) / (events * norms.like_share + 2), LEAST_APPROVAL)

    def _by_half_life(self) -> np.ndarray:
        return self.recent.reshape(len(HALF_LIVES), len(self.likes))

    def _believed(self, norms: Norms) -> np.ndarray:
        recent = self._by_half_life().astype(np.float32)
        # Rounding leaves traces of withdrawn events, and processors are slow with tiny numbers.
        recent *= recent > NEGLIGIBLE
        recent *= np.array(norms.beliefs, np.float32)[:, None]
        return recent

    def _prior(self, norms: Norms) -> np.ndarray:
        return (self.likes + 1).astype(np.float32) * (PRIOR_EVENTS / (norms.most_likes + 1))

    @property
    def most_likes(self) -> int:
        return int(self.likes.max(initial=0))


def _rounded(number: float) -> float:
    return float(f"{number:.3g}")


def undated_moments(histories: Histories) -> np.ndarray:
    """The times that imports gave to rows which had none."""
    times, found = histories.events.times, [UNDATED]
    sample = times[:: len(times) // 10_000 + 1]
    moments, counts = np.unique(sample, return_counts=True)
    for moment in moments[counts >= IMPORT_SHARE * len(sample)].tolist():
        tied = times == moment
        # Each user's events of one moment stand together.
        follows = tied[1:] & tied[:-1]
        firsts = histories.starts[(histories.starts > 0) & (histories.starts < len(times))]
        follows[firsts - 1] = False
        if tied.sum() >= IMPORT_EVENTS_PER_USER * (tied.sum() - follows.sum()):
            found.append(moment)
    return np.unique(found)
