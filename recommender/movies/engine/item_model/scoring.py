"""The kernel that adds up the links of some likes, and finds the best movies and the reasons."""

from typing import Any, NamedTuple

import numpy as np

from recommender.movies.engine.item_model.links import CORE_MOVIES, Links, keep_best, outgrown
from recommender.movies.engine.item_model.tilt import APPETITE, FAME, factor, user_features
from recsite.ml.arrays import aligned_zeros
from recsite.ml.kernels import kernel, step
from recsite.ml.simd import (
    VECTOR_FLOATS,
    VECTOR_WORDS,
    address,
    any_above,
    load,
    prefetch,
    repeat,
    store,
)

REASONS = 3


class Sheet(NamedTuple):
    """Working memory, and the result."""

    totals: np.ndarray  # for each movie; zero between calls
    movies: np.ndarray  # best first
    scores: np.ndarray
    reasons: np.ndarray  # (places, REASONS): the likes that gave most, or -1
    shares: np.ndarray  # (places, REASONS): what each gave

    @classmethod
    def with_room(cls, movie_count: int, places: int) -> "Sheet":
        return cls(
            aligned_zeros((movie_count // VECTOR_FLOATS + 1) * VECTOR_WORDS).view(np.float32),
            np.zeros(places, np.int32),
            np.zeros(places, np.float32),
            np.zeros((places, REASONS), np.int32),
            np.zeros((places, REASONS), np.float32),
        )


class Known(NamedTuple):
    """What stays the same from call to call."""

    trained_likes: np.ndarray
    popularity: np.ndarray  # as it is now
    features: np.ndarray
    tilt: np.ndarray
    sheet: Sheet


@step
def _span(links: Links, row: int) -> Any:
    if row + 1 >= len(links.starts):
        return range(np.uint64(0), np.uint64(0))
    return range(np.uint64(links.starts[row]), np.uint64(links.starts[row + 1]))


@step
def _add_links(links: Links, rows: np.ndarray, totals: np.ndarray) -> None:
    for position, row in enumerate(rows):
        ahead = _span(links, rows[min(position + 2, len(rows) - 1)])
        for link in range(np.int64(ahead.start), np.int64(ahead.stop), 16):
            prefetch(address(links.movies, link))
            prefetch(address(links.weights, link))
        for link in _span(links, row):
            totals[np.uint32(links.movies[link])] += links.weights[link]


@step
def _tilt(liked: np.ndarray, known: Known) -> None:
    fame, appetite, total_fame = known.features[FAME], known.features[APPETITE], 0.0
    for movie in liked:
        total_fame += fame[movie] if movie < len(fame) else 0.0
    by_fame = by_appetite = np.float32(0)
    for feature, value in enumerate(user_features(float(len(liked)), total_fame)):
        by_fame += np.float32(value * known.tilt[feature, FAME])
        by_appetite += np.float32(value * known.tilt[feature, APPETITE])
    for movie in range(min(len(fame), CORE_MOVIES)):
        known.sheet.totals[movie] *= factor(by_fame * fame[movie] + by_appetite * appetite[movie])


@step
def _choose(sheet: Sheet, allowed: np.ndarray, limit: int) -> int:
    """Rank the allowed movies with a positive total, and clear the totals."""
    movies, scores = sheet.movies[:limit], sheet.scores[:limit]
    scores[:] = 0
    bar = np.float32(0)
    for first in range(0, len(sheet.totals), VECTOR_FLOATS):
        location = address(sheet.totals, first)
        if any_above(load(location), bar):
            for movie in range(first, first + VECTOR_FLOATS):
                if sheet.totals[movie] > bar and allowed[movie]:
                    keep_best(movies, scores, movie, sheet.totals[movie])
                    bar = scores[-1]
        store(location, repeat(0))
    while limit and not scores[limit - 1]:
        limit -= 1
    return limit


@step
def _explain(links: Links, rows: np.ndarray, liked: np.ndarray, sheet: Sheet, count: int) -> None:
    places, last_movie = sheet.totals.view(np.int32), -1
    for place in range(count):
        last_movie = max(last_movie, sheet.movies[place])
        places[sheet.movies[place]] = place + 1
        sheet.reasons[place] = -1
        sheet.shares[place] = 0
    for position, row in enumerate(rows):
        for link in _span(links, row):
            if links.movies[link] > last_movie:
                break
            place = places[np.uint32(links.movies[link])] - 1
            if place >= 0 and links.weights[link] > sheet.shares[place, -1]:
                reasons, shares = sheet.reasons[place], sheet.shares[place]
                keep_best(reasons, shares, liked[position], links.weights[link])
    for place in range(count):
        places[sheet.movies[place]] = 0


@kernel
def score_movies(
    pointer: Any,
    links: Links,
    rows: np.ndarray,
    liked: np.ndarray,
    excluded: np.ndarray,
    allowed: np.ndarray,
    limit: int,
    learned: bool,
    tilted: bool,
) -> int:
    """Fill the sheet with the best movies for `liked`, whose links are the `rows` of `links`.

    Returns how many places that fills; or, if the links are `learned` and one of the likes has
    outgrown them, -1.
    """
    known: Known = pointer[0]
    sheet, totals = known.sheet, known.sheet.totals
    if learned:
        for movie in liked:
            trained = known.trained_likes[movie] if movie < len(known.trained_likes) else 0
            if outgrown(trained, known.popularity[movie]):
                return -1
    _add_links(links, rows, totals)
    for movie in liked:
        totals[movie] = 0
    for movie in excluded:
        totals[movie] = 0
    if tilted and len(liked):
        _tilt(liked, known)
    count = _choose(sheet, allowed, limit)
    _explain(links, rows, liked, sheet, count)
    return count
