"""The movie recommender as Python sees it. It owns ids and ties, and knows nothing of Django."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from recommender.movies.engine.history import DISLIKE, LIKE, SEEN, History
from recommender.movies.engine.labels import Labels
from recommender.movies.engine.user_knn.overlay import NO_MOVIES
from recommender.movies.engine.user_knn.ranking import OVERLAP
from recommender.movies.serving import charts
from recommender.movies.serving.construction import Constructors
from recommender.movies.serving.edits import Edits
from recommender.movies.serving.filters import NO_FILTERS, checked_filters
from recommender.movies.serving.home import front_page
from recommender.movies.serving.ids import as_ids
from recommender.movies.serving.paging import checked_limit, depth_of
from recommender.movies.serving.results import (
    HomeRow,
    Recommendation,
    UnknownMovieError,
    described,
)
from recommender.movies.serving.similar_users import SimilarUsers
from recsite.ml.arrays import frozen


class Recommender(Constructors, Edits, SimilarUsers):
    """Finds similar users and recommends movies, and follows changes as they are made.

    Ids are text; a whole number stands for its digits. Threads may share one, and take turns.

    Every list takes the filters `genres` (any of them), `tags` (all of them), `exclude_genres`,
    `exclude_tags`, `year_from`, `year_to` and `exclude` (movie ids).
    """

    def recommend_movies(
        self, user: str, limit: int = 10, *, offset: int = 0, **filters: Any
    ) -> list[Recommendation]:
        """The best movies that the user has not liked, disliked or seen."""
        depth = depth_of(limit, offset)
        with self._lock:
            pipeline, history = self._trained(), self._history(self._number_of(user))
            excluded, allowed = self._scope(filters)
            ranked = pipeline.recommend(history, excluded, allowed, depth)
            return described(ranked, self._movies, offset)

    def recommend_for_likes(
        self,
        movies: Iterable[str],
        limit: int = 10,
        *,
        dislikes: Iterable[str] = (),
        seen: Iterable[str] = (),
        offset: int = 0,
        **filters: Any,
    ) -> list[Recommendation]:
        """The same for somebody who likes `movies`. Lists are oldest first.

        Unknown movies are passed over. A dislike outweighs a like, and either outweighs a viewing.
        """
        depth = depth_of(limit, offset)
        with self._lock:
            pipeline, disliked = self._trained(), self._find_movies(dislikes)
            liked = self._find_movies(movies, but=disliked)
            watched = self._find_movies(seen, but=np.concatenate([liked, disliked]))
            history = History.of_lists({LIKE: liked, DISLIKE: disliked, SEEN: watched})
            ranked = pipeline.recommend(history, *self._scope(filters), depth)
            return described(ranked, self._movies, offset)

    def find_similar_movies(
        self,
        movie: str,
        limit: int = 10,
        *,
        user: str | None = None,
        offset: int = 0,
        **filters: Any,
    ) -> list[Recommendation]:
        """More like this one, without what `user` has liked, disliked or seen."""
        depth = depth_of(limit, offset)
        with self._lock:
            pipeline, number = self._trained(), self._movies.named(movie)
            if number is None:
                raise UnknownMovieError(movie)
            ranked = pipeline.similar(number, *self._scope(filters, user), depth)
            return described(ranked, self._movies, offset)

    def chart(
        self,
        name: str,
        limit: int = 10,
        *,
        user: str | None = None,
        offset: int = 0,
        **filters: Any,
    ) -> list[Recommendation]:
        """The `trending`, `popular` or `new` movies, without those that `user` knows."""
        depth = depth_of(limit, offset)
        with self._lock:
            pipeline = self._trained()
            ranked = charts.chart(name, pipeline, self._movies, *self._scope(filters, user), depth)
            return described(ranked, self._movies, offset)

    def home(self, user: str | None = None, limit: int = 10, **filters: Any) -> list[HomeRow]:
        """A front page, with `limit` movies in a row and none twice. The user may be unknown."""
        limit = checked_limit(limit)
        with self._lock:
            pipeline, history = self._trained(), self._history_if_known(user)
            return front_page(pipeline, self._movies, history, *self._scope(filters), limit)

    def genre_counts(self) -> dict[str, int]:
        """How many available movies have each genre, the most used first."""
        with self._lock:
            return self._counts(self._movies.genres)

    def tag_counts(self) -> dict[str, int]:
        with self._lock:
            return self._counts(self._movies.tags)

    def warm_up(self) -> None:
        """Compile or load the kernels, so that the first query does not wait for them."""
        with self._lock:
            self._likes.nearest(self._users.end, OVERLAP, 1)
            if self._pipeline:
                self._movies.add_all([])
                self.recommend_for_likes([], 1)

    def _scope(
        self, filters: dict[str, Any], user: str | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The movies to leave out, and a flag for each movie that passes the other filters."""
        exclude = filters.pop("exclude", None)
        excluded = NO_MOVIES if exclude is None else self._find_movies(exclude)
        if user is not None:
            excluded = frozen(np.concatenate([excluded, self._history_if_known(user).movies]))
        chosen = checked_filters(**filters) if filters else NO_FILTERS
        return excluded, chosen.allowed(self._movies)

    def _history_if_known(self, user: str | None) -> History:
        if user is None or user not in self:
            return History()
        return self._history(self._number_of(user))

    def _find_movies(self, movies: Iterable[str], but: np.ndarray = NO_MOVIES) -> np.ndarray:
        """The known ones, each at its last place."""
        newest_first = dict.fromkeys(map(self._movies.named, reversed(as_ids(movies))))
        for number in [None, *but.tolist()]:
            newest_first.pop(number, None)
        return frozen(np.array(list(reversed(newest_first)), np.int32))

    def _counts(self, labels: Labels) -> dict[str, int]:
        derived = self._movies.derived
        if labels not in derived:
            counts = labels.counts(NO_FILTERS.allowed(self._movies)).tolist()
            used = [each for each in zip(labels.names, counts, strict=True) if each[1]]
            derived[labels] = dict(sorted(used, key=lambda each: (-each[1], each[0])))
        return dict(derived[labels])
