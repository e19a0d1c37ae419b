"""Exact search for the users who are most like a set of movies.

The best users so far set the count of shared movies that the others need, and users are dropped
as soon as they cannot reach it. docs/methods/similar-users.md has the whole method.
"""

from typing import Any, NamedTuple

import numpy as np

from recommender.movies.engine.user_knn.counters import (
    BATCH,
    Counted,
    Counters,
    at_least,
    count_block,
    fetch_ahead,
    reached_by,
    shared_by,
)
from recommender.movies.engine.user_knn.index import FIRST_USER, WORDS, Index, Likers
from recommender.movies.engine.user_knn.ranking import (
    OVERLAP,
    SHARED,
    SIZE,
    USER,
    Ranking,
    lead,
    needed,
    offer,
    put,
    score,
)
from recsite.ml.kernels import kernel, step
from recsite.ml.simd import (
    VECTOR_BITS,
    VECTOR_WORDS,
    WORD,
    address,
    load,
    lowest_bit,
    prefetch,
    store,
)


class Search(NamedTuple):
    """What a search reads, and its working memory. Passed by pointer, it compiles faster too."""

    base: Index
    current: np.ndarray  # a bit for each user of the index, set unless the overlay replaces them
    overlay: Likers
    overlay_users: np.ndarray  # by slot
    group_budget: int  # how many groups are quicker to read user by user than all the blocks
    rows: np.ndarray  # of the ranking: one for each place and each slot
    scores: np.ndarray  # of the same rows
    in_query: np.ndarray  # a byte for each movie, zero between searches
    counters: Counters


@step
def _count(
    likers: Likers,
    block: int,
    query: np.ndarray,
    current: np.ndarray,
    own: int,
    ranking: Ranking,
    counters: Counters,
) -> Counted:
    """Count a block's `current` users but `own`, leaving in those who may have a place."""
    first = likers.blocks[block, FIRST_USER] // VECTOR_BITS
    bounds = likers.size_bounds[first : first + likers.blocks[block, WORDS] // VECTOR_WORDS]
    if needed(ranking, bounds[-1, 0], bounds[0, 1]) > min(len(query), bounds[0, 1]):
        return Counted(0, 0)
    vectors = count = smallest = largest = 0
    for vector in range(len(bounds)):
        # Most vectors have the sizes of the one before.
        if smallest != bounds[vector, 0] or largest != bounds[vector, 1]:
            smallest, largest = bounds[vector]
            count = needed(ranking, smallest, largest)
        if count <= min(len(query), largest):
            users = load(address(current, (first + vector) * VECTOR_WORDS))
            store(address(counters.still_in, vector * VECTOR_WORDS), users)
            counters.needed[vector] = count
            counters.open_vectors[vectors] = vector
            vectors += 1
    if first <= own // VECTOR_BITS < first + len(bounds):
        counters.still_in[own // WORD - first * VECTOR_WORDS] &= ~(1 << own % WORD)
    return count_block(likers, block, query, counters, vectors)


@step
def _rank(
    likers: Likers,
    block: int,
    first_number: int,
    counted: Counted,
    ranking: Ranking,
    counters: Counters,
    ties: bool,
) -> int:
    """Offer a place to each user who is still in; or with `ties`, add those who tie with the last.

    Returns the rows in use.
    """
    used, first = ranking.last + 1, likers.blocks[block, FIRST_USER]
    for vector in counters.open_vectors[: counted.vectors]:
        smallest, largest = likers.size_bounds[first // VECTOR_BITS + vector]
        count = needed(ranking, smallest, largest)
        # Most early offers would be outdone, so first see what the vector's best have in common.
        if ranking.metric == OVERLAP and not ranking.rows[ranking.last, SHARED]:
            count = max(count, reached_by(counters, counted, vector, ranking.last + 1))
        for word in range(vector * VECTOR_WORDS, (vector + 1) * VECTOR_WORDS):
            users = at_least(counters, counted, word, count)
            while users:
                bit = lowest_bit(users)
                users &= users - 1
                shared = shared_by(counters, counted, word, bit)
                size = np.int64(smallest)
                if smallest < largest:
                    size = np.int64(likers.sizes[first + word * WORD + bit])
                user = first_number + first + word * WORD + bit
                if not ties and offer(ranking, shared, size, user):
                    count = max(count, needed(ranking, smallest, largest))
                    users &= at_least(counters, counted, word, count)
                elif (
                    ties
                    and not lead(ranking, ranking.last, shared, size)
                    and user > ranking.rows[ranking.last, USER]
                ):
                    put(ranking.rows, used, shared, size, user)
                    used += 1
    return used


@step
def _rank_members(pointer: Any, group: int, own: int, ranking: Ranking) -> None:
    """Offer a place to each member of a group, counting from their own rows."""
    state: Search = pointer[0]
    starts, rows = state.base.row_starts, state.base.rows
    first, end = state.base.group_starts[group], state.base.group_starts[group + 1]
    for like in range(starts[first], starts[end], 16):
        prefetch(address(rows, like))
    for user in range(first, end):
        shared, size = 0, starts[user + 1] - starts[user]
        for like in range(np.uint64(starts[user]), np.uint64(starts[user + 1])):
            shared += state.in_query[np.uint32(rows[like])]
        is_wanted = shared >= needed(ranking, size, size)
        if is_wanted and user != own and state.current[user // WORD] >> user % WORD & 1:
            offer(ranking, shared, size, user)


@step
def _search_groups(pointer: Any, query: np.ndarray, own: int, ranking: Ranking) -> bool:
    """Search all users after the first block by overlap, unless too many groups stay in."""
    state: Search = pointer[0]
    groups, counters, nobody = state.base.groups, state.counters, np.int64(-1)
    counted = _count(groups, np.int64(0), query, counters.everybody, nobody, ranking, counters)
    budget = state.group_budget
    for vector in counters.open_vectors[: counted.vectors]:
        for word in range(vector * VECTOR_WORDS, (vector + 1) * VECTOR_WORDS):
            left = counters.still_in[word]
            while left:
                if not budget:
                    return False
                leader = state.base.group_starts[word * WORD + lowest_bit(left)]
                prefetch(address(state.base.rows, state.base.row_starts[leader]))
                left &= left - 1
                budget -= 1

    for movie in query:
        state.in_query[movie] = 1
    for vector in counters.open_vectors[: counted.vectors]:
        smallest, largest = groups.size_bounds[vector]
        for word in range(vector * VECTOR_WORDS, (vector + 1) * VECTOR_WORDS):
            left = at_least(counters, counted, word, needed(ranking, smallest, largest))
            while left:
                _rank_members(pointer, word * WORD + lowest_bit(left), own, ranking)
                left &= left - 1
    for movie in query:
        state.in_query[movie] = 0
    return True


@step
def _search_index(pointer: Any, query: np.ndarray, own: int, ranking: Ranking) -> None:
    state: Search = pointer[0]
    likers, counters, blocks = state.base.likers, state.counters, len(state.base.likers.blocks)
    # A good start raises the bar early. Overlap favours the largest users, and the other
    # metrics those of the query's size: from there go down in size, and then up.
    start = np.int64(0)
    while ranking.metric != OVERLAP and start + 1 < blocks:
        if likers.size_bounds[likers.blocks[start + 1, FIRST_USER] // VECTOR_BITS, 1] <= len(query):
            break
        start += 1
    for turn in range(blocks):
        if turn == 1 and ranking.metric == OVERLAP and _search_groups(pointer, query, own, ranking):
            return
        block = start + turn if start + turn < blocks else blocks - 1 - turn
        counted = _count(likers, block, query, state.current, own, ranking, counters)
        if turn == 0 and ranking.metric == OVERLAP and blocks > 1:
            fetch_ahead(state.base.groups, np.int64(0), query[-BATCH:])
        _rank(likers, block, np.int64(0), counted, ranking, counters, np.bool_(False))


@step
def _search_overlay(pointer: Any, query: np.ndarray, own: int, ranking: Ranking) -> int:
    """Returns the rows in use."""
    state: Search = pointer[0]
    overlay, counters, used = state.overlay, state.counters, ranking.last + 1
    if len(overlay.sizes):
        block, first = np.int64(0), len(state.base.likers.sizes)
        counted = _count(overlay, block, query, counters.everybody, own, ranking, counters)
        for ties in (False, True):
            used = _rank(overlay, block, first, counted, ranking, counters, ties)
    return used


@kernel
def search(pointer: Any, user: int, slot: int, query: np.ndarray, metric: int, limit: int) -> int:
    """Rank the other users who are most like `user`, and return how many rows that fills.

    A user of the overlay comes with their `slot` and their movies, ascending. A slot says nothing
    of the order of ties, so all of the overlay's users who tie for the last place are added.
    """
    state: Search = pointer[0]
    indexed = len(state.base.likers.sizes)
    if slot < 0 and user < indexed:
        query = state.base.rows[state.base.row_starts[user] : state.base.row_starts[user + 1]]
    ranking = Ranking(state.rows, limit - 1, metric, len(query))
    for row in range(limit):
        ranking.rows[row, SHARED], ranking.rows[row, SIZE] = 0, 1
    _search_index(pointer, query, user, ranking)
    used = _search_overlay(pointer, query, slot, ranking)
    while used and not ranking.rows[used - 1, SHARED]:
        used -= 1
    for row in range(used):
        state.scores[row] = score(ranking, row)
        # So far, the overlay's users were numbered after the index's, by slot.
        if ranking.rows[row, USER] >= indexed:
            ranking.rows[row, USER] = state.overlay_users[ranking.rows[row, USER] - indexed]
    return used
