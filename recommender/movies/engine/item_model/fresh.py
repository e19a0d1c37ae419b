"""Weights for the movies that have outgrown the learned ones, from their fans as they are now."""

import numpy as np

from recommender.movies.engine.item_model.weights import (
    ItemWeights,
    cosine_beyond_chance,
    user_weights,
)
from recommender.movies.engine.ranked import highest
from recommender.movies.engine.user_knn.likes import LiveLikes

# Bounds on the work. The most liked movies go first.
MOST_MOVIES, MOST_FANS, MOST_LIKES_OF_FAN, WIDTH = 100, 100, 2000, 100
# A cosine of a third is as strong as a movie's best learned weight usually is.
SCALE = 3


class FreshWeights:
    """`table` has them both ways, in the row that `rows` gives for each movie."""

    def __init__(self, likes: LiveLikes) -> None:
        self._likes = likes
        self._found: dict[int, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}
        self.table = ItemWeights()
        self.rows: np.ndarray | None = None

    def forget(self, movies: np.ndarray) -> None:
        """A fan of these movies has changed."""
        if self._found:
            for movie in self._found.keys() & movies.tolist():
                del self._found[movie]

    def update(self, outgrown: np.ndarray, movie_count: int) -> None:
        likes = self._likes.popularity
        chosen = outgrown[np.argsort(-likes[outgrown], kind="stable")[:MOST_MOVIES]].tolist()
        self._found = {movie: self._found.get(movie) or self._count(movie) for movie in chosen}
        if not chosen:
            self.table, self.rows = ItemWeights(), None
            return
        others, shared, fans_likes = map(np.concatenate, zip(*self._found.values(), strict=True))
        sizes = [len(found[0]) for found in self._found.values()]
        own, shares = np.repeat(chosen, sizes), fans_likes.repeat(sizes) / self._likes.total
        weights = SCALE * cosine_beyond_chance(shared, likes[own], likes[others], shares)
        # Where both movies are fresh, each has its own row already.
        back = ~np.isin(others, chosen)
        sources, targets = np.r_[own, others[back]], np.r_[others, own[back]]
        order = sources.argsort(kind="stable")
        named, starts = np.unique(sources[order], return_index=True)
        self.table = ItemWeights.of(
            np.r_[starts, len(order)], targets[order], np.r_[weights, weights[back]][order]
        )
        self.rows = np.full(movie_count, len(named), np.int32)
        self.rows[named] = np.arange(len(named))

    def row(self, movie: int) -> tuple[np.ndarray, np.ndarray]:
        return self.table.row(0 if self.rows is None else self.rows[movie])

    def _count(self, movie: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The closest movies, how many fans each shares, and the fans' count of likes."""
        likes, fans = self._likes.popularity, sorted(self._likes.users_of(movie))
        sample = fans[:: len(fans) // MOST_FANS + 1]
        rows = [self._likes.movies_of(fan)[:MOST_LIKES_OF_FAN] for fan in sample]
        sizes = np.array(list(map(len, rows)))
        weights = user_weights(sizes)
        weights *= len(fans) / weights.sum()
        others, entries = np.unique(np.concatenate(rows), return_inverse=True)
        shared, fans_likes = np.bincount(entries, weights.repeat(sizes)), weights @ sizes
        share = fans_likes / self._likes.total
        cosines = cosine_beyond_chance(shared, len(fans), likes[others], share)
        best = highest(cosines, others != movie, WIDTH)
        return others[best], shared[best], np.array([fans_likes])
