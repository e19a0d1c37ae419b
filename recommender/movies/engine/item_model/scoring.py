"""The kernel that scores every movie for one history, and finds the best and their reasons."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from recommender.movies.constants import BASES
from recommender.movies.engine.history import DISLIKE, LIKE
from recommender.movies.engine.item_model.blend import AGAINST, CONTENT, ORDER, TOGETHER
from recommender.movies.engine.item_model.evidence import (
    add_rows,
    era_of,
    set_content,
    similarities,
    span,
)
from recommender.movies.engine.item_model.features import ItemFeatures
from recommender.movies.engine.item_model.priors import BLOCK, Priors
from recommender.movies.engine.item_model.weights import ItemWeights
from recsite.ml.kernels import kernel, step
from recsite.ml.simd import VECTOR_FLOATS, address, any_above, load, repeat, store
from recsite.ml.top_k import keep_best

REASONS = 3
BY_LIKES, BY_VIEWINGS, BY_CONTENT = map(BASES.index, ("likes", "viewings", "genres"))
NO_BASIS = -1
# Evidence under this has hardly moved a movie, and is not given as its reason.
LEAST_EVIDENCE = 0.02
# Content is the basis when it gives this many times as much as the item weights.
CONTENT_MARGIN = 3
# A movie whose strongest weight is less than this has uncertain neighbours.
SURE_WEIGHT = 0.5
LOWEST = np.float32(-1e30)


class Query(NamedTuple):
    movies: np.ndarray  # by event
    kinds: np.ndarray
    factors: np.ndarray  # (roles, events): what each event counts for
    extra: ItemWeights  # added to the weights of movies that are watched together
    extra_rows: np.ndarray  # by event
    learned: bool  # whether the model's own such weights count too
    size: float
    sharpness: float
    aversion: float


class Workspace(NamedTuple):
    # By movie or label, and zero between calls.
    evidence: np.ndarray
    closeness: np.ndarray
    places: np.ndarray
    profile: np.ndarray
    # By event.
    doubts: np.ndarray
    # By place. The first five are the result.
    movies: np.ndarray
    scores: np.ndarray
    reasons: np.ndarray  # (places, REASONS), filled up with -1
    bases: np.ndarray
    listed_closeness: np.ndarray
    listed_evidence: np.ndarray
    best_shares: np.ndarray  # (places, REASONS)
    shares: np.ndarray  # (2, places): one event's, and all that content gave

    @classmethod
    def with_room(cls, features: ItemFeatures, events: int, places: int) -> Workspace:
        movies = (len(features.scales) // BLOCK + 1) * BLOCK
        floats, whole = partial(np.zeros, dtype=np.float32), partial(np.zeros, dtype=np.int32)
        return cls(
            evidence=floats(movies),
            closeness=floats(movies),
            places=whole(movies),
            profile=floats(len(features.rarities)),
            doubts=floats(events),
            movies=whole(places),
            scores=floats(places),
            reasons=whole((places, REASONS)),
            bases=whole(places),
            listed_closeness=floats(places),
            listed_evidence=floats(places),
            best_shares=floats((places, REASONS)),
            shares=floats((2, places)),
        )


class State(NamedTuple):
    """What stays the same from call to call. Passed by pointer, it compiles faster too."""

    together: ItemWeights
    order: ItemWeights
    features: ItemFeatures
    work: Workspace


@step
def _strongest(table: ItemWeights, row: int) -> Any:
    strongest = np.float32(0)
    for entry in span(table.starts, row):
        strongest = max(strongest, table.weights[entry])
    return strongest


@step
def _add_closeness(table: ItemWeights, row: int, factor: Any, closeness: np.ndarray) -> None:
    for entry in span(table.starts, row):
        if table.weights[entry] > 0:
            closeness[table.movies[entry]] += factor * np.square(table.weights[entry])


@step
def _weigh_dislikes(pointer: Any, query: Query, era: Any) -> bool:
    """Find each movie's closeness to the dislikes, and say whether there are any.

    A dislike's nearest neighbour gets 1. As far as its neighbours are uncertain, content decides.
    """
    state: State = pointer[0]
    work, count, total, dislikes = state.work, len(query.movies), 0.0, 0
    for event in range(count):
        work.doubts[event] = 0
        if query.kinds[event] == DISLIKE:
            strongest = _strongest(state.together, query.movies[event])
            work.doubts[event] = max(0.0, 1 - strongest / SURE_WEIGHT)
            total, dislikes = total + work.doubts[event], dislikes + 1
    if not dislikes:
        return False
    for event in range(count):
        work.doubts[event] *= query.factors[AGAINST, event] / max(1.0, total)
    set_content(state.features, query.movies, work.doubts, era, work.profile, work.closeness)
    for event in range(count):
        if query.kinds[event] == DISLIKE:
            movie, extra_row = query.movies[event], query.extra_rows[event]
            strongest = max(_strongest(state.together, movie), _strongest(query.extra, extra_row))
            strongest = max(strongest, np.float32(SURE_WEIGHT))
            factor = query.factors[AGAINST, event] / np.square(strongest)
            _add_closeness(state.together, movie, factor, work.closeness)
            _add_closeness(query.extra, extra_row, factor, work.closeness)
    return True


@step
def _add_evidence(pointer: Any, query: Query, era: Any) -> None:
    together, order, features, work = pointer[0]
    set_content(features, query.movies, query.factors[CONTENT], era, work.profile, work.evidence)
    if query.learned:
        add_rows(together, query.movies, query.factors[TOGETHER], work.evidence)
    add_rows(query.extra, query.extra_rows, query.factors[TOGETHER], work.evidence)
    add_rows(order, query.movies, query.factors[ORDER], work.evidence)


@step
def _choose(pointer: Any, query: Query, priors: Priors, allowed: np.ndarray, limit: int) -> int:
    """Rank the allowed movies. Only those with the evidence to enter the list are scored."""
    work: Workspace = pointer[0].work
    movies, scores, size = work.movies[:limit], work.scores[:limit], query.size
    for place in range(limit):
        scores[place] = LOWEST
    for block in range(priors.ceilings.shape[1]):
        ceiling = (1 - size) * priors.ceilings[1, block] + size * priors.ceilings[2, block]
        # The margin covers rounding.
        needed, gap = LOWEST, scores[-1] - ceiling - 1e-4
        if gap > 0:
            needed = np.float32(math.expm1(gap / query.sharpness) / priors.ceilings[0, block])
        for first in range(block * BLOCK, (block + 1) * BLOCK, VECTOR_FLOATS):
            if not any_above(load(address(work.evidence, first)), needed):
                continue
            for movie in range(first, min(first + VECTOR_FLOATS, len(allowed))):
                if work.evidence[movie] > needed and allowed[movie]:
                    lifted = max(0.0, work.evidence[movie] * priors.values[0, movie])
                    score = np.float32(
                        query.sharpness * math.log1p(lifted)
                        - query.aversion * work.closeness[movie]
                        + ((1 - size) * priors.values[1, movie] + size * priors.values[2, movie])
                    )
                    if score > scores[-1]:
                        keep_best(movies, scores, movie, score)
    while limit and scores[limit - 1] == LOWEST:
        limit -= 1
    return limit


@step
def _add_shares(table: ItemWeights, row: int, factor: Any, last: int, pointer: Any) -> None:
    """What one row gives to the listed movies, of which none comes after `last`."""
    work: Workspace = pointer[0].work
    for entry in span(table.starts, row):
        if table.movies[entry] > last or not factor:
            break
        place = work.places[np.uint32(table.movies[entry])]
        if place:
            work.shares[0, place - 1] += factor * table.weights[entry]


@step
def _find_reasons(pointer: Any, query: Query, era: Any, count: int) -> None:
    """For each place, the events that gave most, and all that content gave."""
    state: State = pointer[0]
    work, last = state.work, -1
    listed, shares, by_content = work.movies[:count], work.shares[0], work.shares[1]
    for place in range(count):
        work.places[listed[place]], last = place + 1, max(last, listed[place])
        by_content[place] = 0
        for reason in range(REASONS):
            work.reasons[place, reason], work.best_shares[place, reason] = -1, 0
    # The latest event wins a tie.
    for event in range(len(query.movies) - 1, -1, -1):
        movie, factors = query.movies[event], query.factors[:, event]
        similarities(state.features, movie, listed, era, work.profile, shares)
        for place in range(count):
            shares[place] *= factors[CONTENT]
            by_content[place] += shares[place]
        if query.learned:
            _add_shares(state.together, movie, factors[TOGETHER], last, pointer)
        extra_row = query.extra_rows[event]
        _add_shares(query.extra, extra_row, factors[TOGETHER], len(work.places), pointer)
        _add_shares(state.order, movie, factors[ORDER], last, pointer)
        for place in range(count):
            if shares[place] > work.best_shares[place, -1]:
                keep_best(work.reasons[place], work.best_shares[place], event, shares[place])
    for movie in listed:
        work.places[movie] = 0


@step
def _name_reasons(pointer: Any, query: Query, place: int) -> None:
    """Set the basis, and turn events into movies. They are all likes, or all viewings."""
    work: Workspace = pointer[0].work
    reasons, evidence, named = work.reasons[place], work.listed_evidence[place], 0
    work.bases[place] = NO_BASIS
    if reasons[0] >= 0 and evidence >= LEAST_EVIDENCE:
        kind, content = query.kinds[reasons[0]], work.shares[1, place]
        work.bases[place] = BY_LIKES if kind == LIKE else BY_VIEWINGS
        if content > CONTENT_MARGIN * (evidence - content):
            work.bases[place] = BY_CONTENT
        for event in reasons:
            if event >= 0 and query.kinds[event] == kind:
                reasons[named], named = query.movies[event], named + 1
    for reason in range(named, REASONS):
        reasons[reason] = -1


@kernel
def rank_movies(
    pointer: Any,
    query: Query,
    priors: Priors,
    known: np.ndarray,
    excluded: np.ndarray,
    allowed: np.ndarray,
    limit: int,
    explained: bool,
) -> int:
    """List in the workspace the best movies that are not known or excluded. Says how many."""
    state: State = pointer[0]
    work, evidence = state.work, state.work.evidence
    era = era_of(state.features, query.movies, query.kinds)
    has_dislikes = _weigh_dislikes(pointer, query, era)
    _add_evidence(pointer, query, era)
    for movie in known:
        evidence[movie] = LOWEST
    for movie in excluded:
        evidence[movie] = LOWEST

    count = _choose(pointer, query, priors, allowed, limit)
    for place in range(count):
        work.listed_evidence[place] = evidence[work.movies[place]]
        work.listed_closeness[place] = work.closeness[work.movies[place]]
    if explained:
        _find_reasons(pointer, query, era, count)
        for place in range(count):
            _name_reasons(pointer, query, place)
    for first in range(0, len(evidence), VECTOR_FLOATS):
        store(address(evidence, first), repeat(0))
        if has_dislikes:
            store(address(work.closeness, first), repeat(0))
    return count
