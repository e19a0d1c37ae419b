"""Recommends movies: by their links, then by genres and year, then by popularity, until full."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from recommender.movies.engine.item_model.cooccurrence import beyond_chance, user_weights
from recommender.movies.engine.item_model.links import Links, Model, outgrown
from recommender.movies.engine.item_model.scoring import REASONS, Known, Sheet, score_movies
from recommender.movies.engine.item_model.traits import Traits
from recommender.movies.engine.ranked import RankedList, highest
from recommender.movies.engine.user_knn.likes import MAX_LIMIT, LiveLikes
from recommender.movies.engine.user_knn.overlay import NO_MOVIES
from recsite.ml.arrays import frozen
from recsite.ml.kernels import bind

# Bounds on the work of linking movies that the model has not learned.
MAX_IMPROVISED, MAX_FANS, IMPROVISED_LINKS = 20, 100, 200
# Between similar movies, counts of likes this small are mostly chance.
CHANCE_LIKES = 20
# A similar movie of the same genres and year counts for this much more.
LIKENESS_GAIN = 2
# Among movies that are about as alike, the popular come first.
POPULARITY_SHARE = 0.15


class Adviser:
    """One thread at a time. `allowed` has a flag for every movie."""

    def __init__(self, model: Model, likes: LiveLikes, traits: Callable[[], Traits]) -> None:
        self.model, self._likes, self._traits = model, likes, traits
        self._popularity = NO_MOVIES

    def recommend(
        self, liked: np.ndarray, excluded: np.ndarray, allowed: np.ndarray, limit: int
    ) -> RankedList:
        if self._popularity is not self._likes.popularity:
            self._prepare()
        count = self._score(self.model.links, liked, liked, excluded, allowed, limit, True, True)
        if count < 0:
            rows = frozen(np.arange(len(liked), dtype=np.int32))
            count = self._score(
                self._links(liked), rows, liked, excluded, allowed, limit, False, True
            )
        return self._advice(count, liked, excluded, allowed, limit)

    def similar(
        self, movie: int, excluded: np.ndarray, allowed: np.ndarray, limit: int
    ) -> RankedList:
        """As for one like, but a movie earns less by being popular, and more by being alike."""
        if self._popularity is not self._likes.popularity:
            self._prepare()
        liked, row = frozen(np.array([movie], np.int32)), frozen(np.zeros(1, np.int32))
        links = self._links(liked)
        likes = self._popularity[np.append(links.movies, movie)] + CHANCE_LIKES
        likeness = self._traits().pair_likeness(links.movies, liked)[:, 0]
        weights = links.weights * np.sqrt(likes[-1] / likes[:-1]) * (1 + LIKENESS_GAIN * likeness)
        links = links._replace(weights=frozen(weights.astype(np.float32)))
        count = self._score(links, row, liked, excluded, allowed, limit, False, False)
        return self._advice(count, liked, excluded, allowed, limit)

    def _prepare(self) -> None:
        """Gather the kernel's arguments, as they are until there are more movies."""
        model, self._popularity = self.model, self._likes.popularity
        self._sheet = Sheet.with_room(len(self._popularity), MAX_LIMIT)
        known = Known(
            model.trained_likes, self._popularity, model.features, model.settings.tilt, self._sheet
        )
        flags = frozen(np.zeros(0, np.bool_))
        self._score = bind(score_movies, known, model.links, *[NO_MOVIES] * 3, flags, 0, True, True)

    def _links(self, liked: np.ndarray) -> Links:
        """A row for each like: as learned, or from its fans if it has outgrown that."""
        likes, trained = self._popularity[liked], self.model.trained_likes
        trained = np.append(trained, 0).take(liked, mode="clip")
        fresh = np.flatnonzero(outgrown(trained, likes))
        rows = [self.model.links.row(movie) for movie in liked.tolist()]
        for position in fresh[np.argsort(-likes[fresh], kind="stable")[:MAX_IMPROVISED]]:
            rows[position] = self._improvise(liked[position])
        movies, weights = zip(*rows, strict=True)
        starts = np.cumsum([0, *map(len, movies)])
        return Links(
            frozen(starts), frozen(np.concatenate(movies)), frozen(np.concatenate(weights))
        )

    def _improvise(self, movie: int) -> tuple[np.ndarray, np.ndarray]:
        """The links that training gives a movie of the tail, from its fans as they are now."""
        fans = self._likes.users_of(movie)
        rows = [self._likes.movies_of(fan) for fan in fans[:: len(fans) // MAX_FANS + 1]]
        sizes = np.array(list(map(len, rows)))
        weights = user_weights(sizes)
        weights *= len(fans) / weights.sum()
        others, entries = np.unique(np.concatenate(rows), return_inverse=True)
        counts = np.bincount(entries, weights.repeat(sizes))
        excess = beyond_chance(
            counts, weights @ sizes * self._popularity[others] / self._likes.total
        )
        excess[others == movie] = 0
        best = np.sort(highest(excess, excess > 0, IMPROVISED_LINKS))
        scale = self.model.settings.link_per_excess(len(fans))
        return others[best], (excess[best] * scale).astype(np.float32)

    def _advice(
        self, count: int, liked: np.ndarray, excluded: np.ndarray, allowed: np.ndarray, limit: int
    ) -> RankedList:
        sheet, bases = self._sheet, ["likes"] * count
        if count < limit:
            free = allowed.copy()
            free[liked] = free[excluded] = free[sheet.movies[:count]] = False
            for basis, movies, values, reasons in self._fillers(liked, free, limit - count):
                places = slice(len(bases), len(bases) + len(movies))
                # Values are at most 1, so this keeps the scores falling.
                sheet.scores[places] = values * (sheet.scores[len(bases) - 1] if bases else 1)
                sheet.movies[places], sheet.reasons[places] = movies, reasons
                bases += [basis] * len(movies)
            count = len(bases)
        return RankedList(sheet.movies[:count], sheet.scores[:count], sheet.reasons[:count], bases)

    def _fillers(
        self, liked: np.ndarray, free: np.ndarray, count: int
    ) -> Iterator[tuple[str, np.ndarray, np.ndarray, Any]]:
        """A basis, and its movies with their values and reasons: `count` of them in all."""
        likes = self._popularity[: len(free)]
        fame = likes / np.float32(max(1, likes.max(initial=0)))
        likeness = self._traits().likeness(liked) if len(liked) else None
        if likeness is not None and likeness.any():
            values = likeness.clip(max=1) * (1 - POPULARITY_SHARE * (1 - np.sqrt(np.sqrt(fame))))
            alike = highest(values, free & (likeness > 0), count)
            pairs = self._traits().pair_likeness(alike, liked)
            closest = np.argsort(-pairs, kind="stable")[:, :REASONS]
            reasons = np.full((len(alike), REASONS), -1)
            reasons[:, : len(liked)] = np.where(
                np.take_along_axis(pairs, closest, 1), liked[closest], -1
            )
            yield "genres", alike, values[alike], reasons
            free, count = free & (likeness == 0), count - len(alike)
        popular = highest(fame, free, count)
        yield "popular", popular, fame[popular], -1
