"""Exact search for the users who are most like a set of movies.

The best users so far set the count of shared movies that the others need, and users are dropped
as soon as they cannot reach it. docs/methods/similar-users.md has the whole method.
"""

from typing import Any, NamedTuple

import numpy as np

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
from recommender.movies.engine.user_knn.strips import (
    STRIP,
    STRIP_WORDS,
    WORD,
    address,
    load,
    lowest_bit,
    prefetch,
)
from recommender.movies.engine.user_knn.tally import (
    GROUP,
    Counted,
    Tally,
    at_least,
    count_block,
    digits_for,
    fetch_ahead,
    first_word,
    open_strip,
    reached_by,
    shared_by,
)
from recsite.ml.kernels import kernel, step


class State(NamedTuple):
    """What a search reads, and its working memory. Passed by pointer, it compiles faster too."""

    base: Index
    current: np.ndarray  # a bit for each user of the index, set unless the overlay replaces them
    overlay: Likers
    overlay_users: np.ndarray  # by slot
    crowd_budget: int  # how many crowds are quicker to read user by user than all the blocks
    rows: np.ndarray  # of the ranking: one for each place and each slot
    scores: np.ndarray  # of the same rows
    in_query: np.ndarray  # a byte for each movie, zero between searches
    tally: Tally


@step
def _count(
    likers: Likers,
    block: int,
    query: np.ndarray,
    current: np.ndarray,
    own: int,
    ranking: Ranking,
    tally: Tally,
) -> Counted:
    """Count a block's `current` users but `own`, leaving in those who may have a place."""
    first = likers.blocks[block, FIRST_USER] // STRIP
    bounds = likers.strip_sizes[first : first + likers.blocks[block, WORDS] // STRIP_WORDS]
    fewest = needed(ranking, bounds[-1, 0], bounds[0, 1])
    if fewest > min(len(query), bounds[0, 1]):
        return Counted(0, 0)
    digits, strips = digits_for(len(query) - fewest), 0
    for strip in range(len(bounds)):
        count = needed(ranking, bounds[strip, 0], bounds[strip, 1])
        if count <= min(len(query), bounds[strip, 1]):
            users = load(address(current, (first + strip) * STRIP_WORDS))
            open_strip(tally, strip, digits, users, len(query) - count)
            tally.needed[strip] = count
            tally.open_strips[strips] = strip
            strips += 1
    if first <= own // STRIP < first + len(bounds):
        word = first_word(own // STRIP - first, digits) + own % STRIP // WORD
        tally.counters[word] &= ~(1 << own % WORD)
    return count_block(likers, block, query, tally, Counted(strips, digits))


@step
def _rank(
    likers: Likers,
    block: int,
    first_number: int,
    counted: Counted,
    ranking: Ranking,
    tally: Tally,
    ties: bool,
) -> int:
    """Offer a place to each user who is still in; or with `ties`, add those who tie with the last.

    Returns the rows in use.
    """
    used = ranking.last + 1
    for strip in tally.open_strips[: counted.strips]:
        first = likers.blocks[block, FIRST_USER] + strip * STRIP
        smallest, largest = likers.strip_sizes[first // STRIP]
        count = needed(ranking, smallest, largest)
        # Most early offers would be outdone, so first see what the strip's best have in common.
        if ranking.metric == OVERLAP and not ranking.rows[ranking.last, SHARED]:
            count = reached_by(tally, counted, strip, ranking.last + 1)
        for word in range(STRIP_WORDS):
            users = at_least(tally, counted, strip, word, count)
            while users:
                bit = lowest_bit(users)
                users &= users - 1
                shared = shared_by(tally, counted, strip, word, bit)
                size = np.int64(smallest)
                if smallest < largest:
                    size = np.int64(likers.sizes[first + word * WORD + bit])
                user = first_number + first + word * WORD + bit
                if not ties and offer(ranking, shared, size, user):
                    count = max(count, needed(ranking, smallest, largest))
                    users &= at_least(tally, counted, strip, word, count)
                elif (
                    ties
                    and not lead(ranking, ranking.last, shared, size)
                    and user > ranking.rows[ranking.last, USER]
                ):
                    put(ranking.rows, used, shared, size, user)
                    used += 1
    return used


@step
def _rank_members(pointer: Any, crowd: int, own: int, ranking: Ranking) -> None:
    """Offer a place to each member of a crowd, counting from their own rows."""
    state: State = pointer[0]
    starts, rows = state.base.row_starts, state.base.rows
    first, end = state.base.crowd_starts[crowd], state.base.crowd_starts[crowd + 1]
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
def _search_crowds(pointer: Any, query: np.ndarray, own: int, ranking: Ranking) -> bool:
    """Search all users after the first block by overlap, unless too many crowds stay in."""
    state: State = pointer[0]
    crowds, tally, nobody = state.base.crowds, state.tally, np.int64(-1)
    counted = _count(crowds, np.int64(0), query, tally.everybody, nobody, ranking, tally)
    budget = state.crowd_budget
    for strip in tally.open_strips[: counted.strips]:
        for word in range(STRIP_WORDS):
            left = tally.counters[first_word(strip, counted.digits) + word]
            while left:
                if not budget:
                    return False
                leader = state.base.crowd_starts[strip * STRIP + word * WORD + lowest_bit(left)]
                prefetch(address(state.base.rows, state.base.row_starts[leader]))
                left &= left - 1
                budget -= 1

    for movie in query:
        state.in_query[movie] = 1
    for strip in tally.open_strips[: counted.strips]:
        smallest, largest = crowds.strip_sizes[strip]
        for word in range(STRIP_WORDS):
            left = at_least(tally, counted, strip, word, needed(ranking, smallest, largest))
            while left:
                _rank_members(pointer, strip * STRIP + word * WORD + lowest_bit(left), own, ranking)
                left &= left - 1
    for movie in query:
        state.in_query[movie] = 0
    return True


@step
def _search_index(pointer: Any, query: np.ndarray, own: int, ranking: Ranking) -> None:
    state: State = pointer[0]
    likers, tally, blocks = state.base.likers, state.tally, len(state.base.likers.blocks)
    # A good start raises the bar early. Overlap favours the largest users, and the other
    # metrics those of the query's size: from there go down in size, and then up.
    start = np.int64(0)
    while ranking.metric != OVERLAP and start + 1 < blocks:
        if likers.strip_sizes[likers.blocks[start + 1, FIRST_USER] // STRIP, 1] <= len(query):
            break
        start += 1
    for turn in range(blocks):
        if turn == 1 and ranking.metric == OVERLAP and _search_crowds(pointer, query, own, ranking):
            return
        block = start + turn if start + turn < blocks else blocks - 1 - turn
        counted = _count(likers, block, query, state.current, own, ranking, tally)
        if turn == 0 and ranking.metric == OVERLAP and blocks > 1:
            fetch_ahead(state.base.crowds, np.int64(0), query[-GROUP:])
        _rank(likers, block, np.int64(0), counted, ranking, tally, np.bool_(False))


@step
def _search_overlay(pointer: Any, query: np.ndarray, own: int, ranking: Ranking) -> int:
    """Returns the rows in use."""
    state: State = pointer[0]
    overlay, tally, used = state.overlay, state.tally, ranking.last + 1
    if len(overlay.sizes):
        block, first = np.int64(0), len(state.base.likers.sizes)
        counted = _count(overlay, block, query, tally.everybody, own, ranking, tally)
        for ties in (False, True):
            used = _rank(overlay, block, first, counted, ranking, tally, ties)
    return used


@kernel
def search(pointer: Any, user: int, slot: int, query: np.ndarray, metric: int, limit: int) -> int:
    """Rank the other users who are most like `user`, and return how many rows that fills.

    A user of the overlay comes with their `slot` and their movies, ascending. A slot says nothing
    of the order of ties, so all of the overlay's users who tie for the last place are added.
    """
    state: State = pointer[0]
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
