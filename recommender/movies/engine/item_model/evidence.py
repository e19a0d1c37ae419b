"""Compiled steps that add up what a user's events say about movies."""

from typing import Any

import numpy as np

from recommender.movies.engine.history import DISLIKE
from recommender.movies.engine.item_model.features import ItemFeatures
from recommender.movies.engine.item_model.weights import ItemWeights
from recsite.ml.kernels import step
from recsite.ml.simd import address, prefetch

# A movie keeps half of its content similarity however far its release is from the user's era, and
# three quarters at this many years.
ERA_YEARS = 10
# The era is the mean release of this many of the latest movies.
ERA_EVENTS = 20


@step
def span(starts: np.ndarray, row: int) -> Any:
    """A row's entries. They are unsigned because numba tests a signed index for being negative."""
    if row + 1 >= len(starts):
        return range(np.uint64(0), np.uint64(0))
    return range(np.uint64(starts[row]), np.uint64(starts[row + 1]))


@step
def add_rows(table: ItemWeights, rows: np.ndarray, factors: np.ndarray, totals: np.ndarray) -> None:
    for event in range(len(rows)):
        factor = factors[event]
        if factor:
            ahead = span(table.starts, rows[min(event + 2, len(rows) - 1)])
            for entry in range(np.int64(ahead.start), np.int64(ahead.stop), 16):
                prefetch(address(table.movies, entry))
                prefetch(address(table.weights, entry))
            for entry in span(table.starts, rows[event]):
                totals[np.uint32(table.movies[entry])] += factor * table.weights[entry]


@step
def era_of(features: ItemFeatures, movies: np.ndarray, kinds: np.ndarray) -> Any:
    """Zero if unknown."""
    total, count = 0.0, 0
    for event in range(max(0, len(movies) - ERA_EVENTS), len(movies)):
        if features.years[movies[event]] and kinds[event] != DISLIKE:
            total, count = total + features.years[movies[event]], count + 1
    return np.float32(total / max(1, count))


@step
def content_scale(features: ItemFeatures, movie: Any, era: Any) -> Any:
    """What turns the rarities of the labels that a movie shares into its content similarity."""
    half, year = np.float32(0.5), features.years[movie]
    gap = (year - era) * np.float32(1 / ERA_YEARS) if (year > 0) & (era > 0) else np.float32(1)
    return features.scales[movie] * (half + half / (np.float32(1) + gap * gap))


@step
def mark_labels(features: ItemFeatures, movie: int, factor: Any, profile: np.ndarray) -> None:
    for entry in span(features.movie_starts, movie):
        label = features.labels[entry]
        profile[label] += factor * features.scales[movie] * features.rarities[label]


@step
def set_content(
    features: ItemFeatures,
    movies: np.ndarray,
    factors: np.ndarray,
    era: Any,
    profile: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Give each movie its weighted similarity to `movies`. `profile` and `totals` start at zero."""
    for event in range(len(movies)):
        mark_labels(features, movies[event], factors[event], profile)
    is_empty = True
    for movie in movies:
        for entry in span(features.movie_starts, movie):
            label = features.labels[entry]
            weight, profile[label] = profile[label], 0
            if weight:
                is_empty = False
                for other in span(features.label_starts, label):
                    totals[np.uint32(features.movies[other])] += weight
    if not is_empty:
        for other in range(np.uint64(len(features.scales))):
            totals[other] *= content_scale(features, other, era)


@step
def similarities(
    features: ItemFeatures,
    movie: int,
    others: np.ndarray,
    era: Any,
    profile: np.ndarray,
    found: np.ndarray,
) -> None:
    """One movie's content similarity to a few others. `profile` is zero before and after."""
    mark_labels(features, movie, np.float32(1), profile)
    for place in range(len(others)):
        shared = np.float32(0)
        for entry in span(features.movie_starts, others[place]):
            shared += profile[features.labels[entry]]
        found[place] = shared * content_scale(features, others[place], era) if shared else shared
    for entry in span(features.movie_starts, movie):
        profile[features.labels[entry]] = 0
