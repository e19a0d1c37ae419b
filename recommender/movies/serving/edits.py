"""The changes that a recommender follows. Each is in the next answer."""

from collections.abc import Iterable, Sequence
from time import time as seconds_now
from typing import Any, NamedTuple

import numpy as np

from recommender.movies import limits
from recommender.movies.engine.history import DISLIKE, EXCLUDED, LIKE, SEEN, History
from recommender.movies.serving.details import checked_details
from recommender.movies.serving.ids import as_id, as_ids
from recommender.movies.serving.store import Store
from recommender.movies.serving.times import as_seconds
from recsite.ml.arrays import frozen

OPINIONS = {"like": LIKE, "dislike": DISLIKE, "seen": SEEN}
MICROSECOND = 1e-6


class Event(NamedTuple):
    movie: str
    kind: int  # a `Kind`
    time: float  # seconds since 1970


class Edits(Store):
    def set_likes(self, user: str, movies: Iterable[str]) -> None:
        """Replace all of a user's likes. The user and the movies may be new.

        Those that stay keep their times. The others are liked now, in the order given.
        """
        user, liked = as_id(user), as_ids(movies)
        with self._lock:
            number, wanted = self._users.add(user), self._add_movies(list(dict.fromkeys(liked)))
            before = self._history(number)
            kept = before.at(np.isin(before.movies, wanted) == (before.kinds == LIKE))
            self._extend(number, kept, wanted, LIKE)

    def set_hidden(self, user: str, movies: Iterable[str]) -> None:
        """Replace the movies that a user does not like, and is never recommended."""
        user, excluded = as_id(user), as_ids(movies)
        with self._lock:
            number, wanted = self._users.add(user), self._add_movies(list(dict.fromkeys(excluded)))
            before = self._history(number)
            kept = before.at(np.isin(before.movies, wanted) | (before.kinds == LIKE))
            self._extend(number, kept, wanted, EXCLUDED)

    def set_opinion(self, user: str, movie: str, liked: bool) -> None:
        """Make one movie liked, or else only keep it out of the user's lists."""
        self.add_event(user, Event(movie, LIKE if liked else EXCLUDED, seconds_now()))

    def add_opinion(self, user: str, movie: str, opinion: str = "like", time: Any = None) -> None:
        """Record a `like`, a `dislike` or that a movie was `seen`, at that time or else now.

        A viewing of a movie that the user likes or dislikes changes nothing.
        """
        if opinion not in OPINIONS:
            raise ValueError(f"The opinion must be one of {', '.join(OPINIONS)}, not {opinion!r}.")
        seconds = seconds_now() if time is None else float(as_seconds([time])[0])
        with self._lock:
            number, which = self._users.find(user), self._movies.find(movie)
            if opinion == "seen" and number is not None:
                history = self._history(number)
                if np.isin(history.kinds[history.movies == which], (LIKE, DISLIKE)).any():
                    return
            self.add_event(user, Event(movie, OPINIONS[opinion], seconds))

    def add_event(self, user: str, event: Event) -> None:
        """It replaces whatever the user had of that movie."""
        user, movie = as_id(user), as_id(event.movie)
        with self._lock:
            number, which = self._users.add(user), self._add_movies([movie])
            before, added = self._history(number), History.of(which, event.kind, event.time)
            self._set_history(number, History.joined(before.at(before.movies != which), added))

    def set_events(self, user: str, events: Sequence[Event]) -> None:
        """Replace a user's whole history. It names no movie twice."""
        movies, kinds, times = zip(*events, strict=True) if events else ((), (), ())
        user, ids = as_id(user), as_ids(movies)
        with self._lock:
            self._set_history(
                self._users.add(user), History.of(self._add_movies(ids), kinds, times)
            )

    def describe_movie(self, movie: str, *details: Any, **more: Any) -> None:
        """Replace what answers show and filters test. The movie may be new.

        The details are `title`, `year`, `genres`, `tags`, `released`, `available`, `url`, `image`.
        """
        checked = checked_details(*details, **more)
        with self._lock:
            self._movies.describe(int(self._add_movies([as_id(movie)])[0]), checked)

    def remove_user(self, user: str) -> None:
        with self._lock:
            number = self._users.find(user)
            if number is not None:
                self._set_history(number, History())
                self._users.remove(number)

    def remove_movie(self, movie: str, *, quickly: bool = False) -> None:
        """Takes time in proportion to the movie's likes.

        `quickly` bounds that. The likes of a popular movie then stay in other users' sizes, which
        similar users are scored by, until `to_arrays`.
        """
        with self._lock:
            number = self._movies.find(movie)
            if number is None:
                return
            self._movies.remove(number)
            self._removed.append(number)
            if self._pipeline:
                self._pipeline.forget_movie(number)
            if quickly and self._likes.popularity[number] > limits.MOST_OVERLAID:
                self._withdrawn.append(number)
            else:
                for user in self._likes.users_of(number):
                    liked = self._likes.movies_of(user)
                    self._likes.set_movies(user, frozen(liked[liked != number]))

    def _extend(self, user: int, kept: History, movies: np.ndarray, kind: int) -> None:
        """Give the user the kept events, and then one now for each of the movies that has none."""
        new = movies[~np.isin(movies, kept.movies)]
        times = seconds_now() + MICROSECOND * np.arange(len(new))
        self._set_history(user, History.joined(kept, History.of(new, kind, times)))

    def _set_history(self, user: int, events: History) -> None:
        before, after = self._history(user), events.in_order()
        if all(map(np.array_equal, before, after, strict=True)):
            return
        self._changed_histories[user] = after
        self._likes.set_movies(user, frozen(np.sort(after.movies_of(LIKE))))
        if self._pipeline:
            self._pipeline.note_change(before, after)

    def _add_movies(self, movies: list[str]) -> np.ndarray:
        numbers = np.array(self._movies.add_all(movies), np.int32)
        self._likes.make_room(self._movies.end)
        return numbers
