"""Recommends movies: by their links, then by genres and year, then by popularity, until full."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from recommender.movies.engine.arrays import frozen
from recommender.movies.engine.colikes import beyond_chance, user_weights
from recommender.movies.engine.kernels import bind
from recommender.movies.engine.likes import MAX_LIMIT, LiveLikes
from recommender.movies.engine.links import Links, Model, outgrown
from recommender.movies.engine.overlay import NO_MOVIES
from recommender.movies.engine.scoring import REASONS, Known, Sheet, score_movies
from recommender.movies.engine.traits import Traits

# Bounds on the work of linking movies that the model has not learned.
MAX_IMPROVISED, MAX_FANS, IMPROVISED_LINKS = 20, 100, 200
# Between similar movies, counts of likes this small are mostly chance.
CHANCE_LIKES = 20
# Among movies that are about as alike, the popular come first.
POPULARITY_SHARE = 0.15


class Advice(NamedTuple):
    """Movies, best first."""

    movies: list[int]
    scores: list[float]
    reasons: list[list[int]]  # REASONS likes for each movie, filled up with -1
    bases: list[str]


class Adviser:
    """One thread at a time. `allowed` has a flag for every movie."""

    def __init__(self, model: Model, likes: LiveLikes, traits: Callable[[], Traits]) -> None:
        self.model, self._likes, self._traits = model, likes, traits
        self._popularity = NO_MOVIES

    def recommend(
        self, liked: np.ndarray, excluded: np.ndarray, allowed: np.ndarray, limit: int
    ) -> Advice:
        if self._popularity is not self._likes.popularity:
            self._prepare()
        count = self._score(self.model.links, liked, liked, excluded, allowed, limit, True, True)
        if count < 0:
            rows = frozen(np.arange(len(liked), dtype=np.int32))
            count = self._score(
                self._links(liked), rows, liked, excluded, allowed, limit, False, True
            )
        return self._advice(count, liked, excluded, allowed, limit)

    def similar(self, movie: int, excluded: np.ndarray, allowed: np.ndarray, limit: int) -> Advice:
        """As for one like, but a movie earns nothing by being popular."""
        if self._popularity is not self._likes.popularity:
            self._prepare()
        liked, row = frozen(np.array([movie], np.int32)), frozen(np.zeros(1, np.int32))
        links = self._links(liked)
        relative = (self._popularity[movie] + CHANCE_LIKES) / (
            self._popularity[links.movies] + CHANCE_LIKES
        )
        links = links._replace(weights=frozen((links.weights * relative**0.5).astype(np.float32)))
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
        best = np.argsort(-excess, kind="stable")[:IMPROVISED_LINKS]
        scale = len(fans) + self.model.settings.penalty.of(len(fans))
        return others[best], (excess[best] / scale).astype(np.float32)

    def _advice(
        self, count: int, liked: np.ndarray, excluded: np.ndarray, allowed: np.ndarray, limit: int
    ) -> Advice:
        sheet = self._sheet
        movies, scores = sheet.movies[:count].tolist(), sheet.scores[:count].tolist()
        reasons = sheet.reasons[:count].tolist()
        if count == limit:
            return Advice(movies, scores, reasons, ["likes"] * count)

        free = allowed.copy()
        free[liked] = free[excluded] = free[movies] = False
        likes = self._popularity[: len(free)]
        fame = likes / max(1, likes.max(initial=0))
        likeness = self._traits().likeness(liked) if len(liked) else np.zeros(len(free))
        values = likeness * (1 - POPULARITY_SHARE + POPULARITY_SHARE * fame**0.25)
        alike = highest(values, free & (likeness > 0), limit - count)
        if len(alike):
            pairs = self._traits().pair_likeness(alike, liked)
            closest = np.argsort(-pairs, kind="stable")[:, :REASONS]
            named = np.where(np.take_along_axis(pairs, closest, 1) > 0, liked[closest], -1)
            reasons += np.pad(
                named, [(0, 0), (0, REASONS - named.shape[1])], constant_values=-1
            ).tolist()
        popular = highest(fame, free & (likeness == 0), limit - count - len(alike))
        reasons += [[-1] * REASONS] * len(popular)
        # Each kind's values are at most 1, so this keeps the scores falling.
        for chosen, chosen_values in (alike, values[alike]), (popular, fame[popular]):
            movies += chosen.tolist()
            scores += (chosen_values.clip(max=1) * (scores[-1] if scores else 1)).tolist()
        bases = ["likes"] * count + ["genres"] * len(alike) + ["popular"] * len(popular)
        return Advice(movies, scores, reasons, bases)


def highest(values: np.ndarray, eligible: np.ndarray, count: int) -> np.ndarray:
    """The positions of the highest eligible values, falling. The earlier wins a tie."""
    if not count:
        return NO_MOVIES
    positions = np.flatnonzero(eligible)
    values = values[positions]
    if len(values) > count:
        high = values >= np.partition(values, -count)[-count]
        positions, values = positions[high], values[high]
    return positions[np.argsort(-values, kind="stable")[:count]]
