"""Who is most like a user."""

from itertools import groupby
from operator import itemgetter

from recommender.movies.engine.user_knn.ranking import METRICS
from recommender.movies.serving.paging import checked_limit
from recommender.movies.serving.results import Match, new_match
from recommender.movies.serving.store import Store


class SimilarUsers(Store):
    def find_similar_user(self, user: str, metric: str = "overlap") -> Match | None:
        """The most similar other user, or None if nobody shares a movie."""
        kind = _checked_metric(metric)
        with self._lock:
            count = self._likes.nearest(self._number_of(user), kind, 1)
            if count == 1:
                users, _, scores = self._likes.found
                return new_match((self._names[users[0]], scores[kind][0]))
            return self._matches(count, kind)[0] if count else None

    def find_similar_users(
        self, user: str, limit: int = 10, metric: str = "overlap"
    ) -> list[Match]:
        """The most similar users by `overlap`, `cosine` or `jaccard`, best first.

        Ties go to the user with more likes, and then to the smaller id by code point.
        """
        kind, limit = _checked_metric(metric), checked_limit(limit)
        with self._lock:
            count = self._likes.nearest(self._number_of(user), kind, limit)
            matches = self._matches(count, kind)
        return matches if count <= limit else matches[:limit]

    def _matches(self, count: int, kind: int) -> list[Match]:
        users, sizes, scores = self._likes.found
        names = map(self._names.__getitem__, users[:count])
        matches = list(map(new_match, zip(names, scores[kind])))  # noqa: B905
        if self._likes.overlay.slots:
            # The index numbers tied users in the order of their ids, but the overlay cannot.
            ties = groupby(zip(matches, scores[kind], sizes, strict=False), itemgetter(1, 2))
            return [row[0] for _, tied in ties for row in sorted(tied)]
        return matches


def _checked_metric(metric: str) -> int:
    if metric not in METRICS:
        raise ValueError(f"The metric must be one of {', '.join(METRICS)}, not {metric!r}.")
    return METRICS[metric]
