"""Exact search for the users who share most with a set of movies.

The best users so far set the count of shared movies that a block's users need. The query's movies
are counted rarest first, and users are dropped once the movies left cannot bring them to that
count. docs/methods/similar-users.md has the whole method.
"""

import math

import numpy as np
from numba import njit

from recommender.movies.engine.arrays import step
from recommender.movies.engine.index import Likers
from recommender.movies.engine.lanes import LANES, add_bits, at_least, lowest_bit, prefetch

OVERLAP, COSINE, JACCARD = range(3)
METRICS = {"overlap": OVERLAP, "cosine": COSINE, "jaccard": JACCARD}

# Columns of a ranking. Its rows run best first; a row that shares nothing is still free.
SHARED, SIZE, USER = range(3)
# Bitmaps that are added in one pass over a block.
GROUP = 8


def score(metric: int, shared: int, size: int, query_size: int) -> float:
    if metric == OVERLAP:
        return shared
    if metric == COSINE:
        # One division of whole numbers, so that equal scores are equal floats.
        return math.sqrt(shared * shared / (size * query_size))
    return shared / (size + query_size - shared)


@step
def _fraction(metric: int, shared: int, size: int, query_size: int) -> tuple[int, int]:
    """A numerator and denominator that order users as their scores do."""
    if metric == OVERLAP:
        return shared, 1
    if metric == COSINE:
        return shared * shared, size
    return shared, size + query_size


@step
def _lead(
    metric: int, query_size: int, shared: int, size: int, ranking: np.ndarray, row: int
) -> int:
    """Positive if a user beats the one in `row`, by score and then by size; zero for a tie."""
    above, below = _fraction(metric, shared, size, query_size)
    its_above, its_below = _fraction(metric, ranking[row, SHARED], ranking[row, SIZE], query_size)
    return (above * its_below - its_above * below) or size - ranking[row, SIZE]


@step
def _needed(
    metric: int, query_size: int, smallest: int, largest: int, ranking: np.ndarray, last: int
) -> int:
    """A count of shared movies below which no user of these sizes reaches the row `last`."""
    shared, size = ranking[last, SHARED], ranking[last, SIZE]
    if metric == OVERLAP:
        return max(1, shared + (largest < size))
    # The second terms hold because nobody shares more movies than they like.
    if metric == COSINE:
        needed = max(shared * math.sqrt(smallest / size), shared * shared / size)
    else:
        needed = max(
            shared * (smallest + query_size) / (size + query_size),
            shared * query_size / (size + query_size - shared),
        )
    # Rounding must err towards keeping a user, whom `_lead` then judges exactly.
    return max(1, math.ceil(needed - 1e-6))


@step
def _count_lists(
    likers: Likers, block: int, query: np.ndarray, needed: int, counts: np.ndarray
) -> int:
    """Count the movies that have lists. Returns how many are left, or -1 if nobody can make it."""
    left, highest = len(query), 0
    while left and query[left - 1] >= likers.blocks[block, 3]:
        left -= 1
        movie = query[left]
        if movie < len(likers.list_starts):
            for entry in range(
                likers.list_starts[movie, block], likers.list_starts[movie, block + 1]
            ):
                position = likers.lists[entry]
                count = counts[position] + 1
                counts[position] = count
                highest = max(highest, count)
        if highest + left < needed:
            return -1
    return left


@step
def _bitmap(query: np.ndarray, position: int, first_word: int, words: int) -> int:
    """Where the bitmap of `query[position]` starts. Before the query's start, it is all zeros."""
    return first_word + (query[position] + 1) * words if position >= 0 else first_word


@step
def _count_block(
    likers: Likers,
    block: int,
    query: np.ndarray,
    needed: int,
    own: int,
    counts: np.ndarray,
    alive: np.ndarray,
) -> int:
    """Count shared movies, and list in `alive` the words where a count is `needed` or more.

    Returns how many words that is. Their counts are complete, and no others need be.
    """
    words, first_word = likers.blocks[block, 1], likers.blocks[block, 2]
    for position in range(words * LANES):
        counts[position] = 0
    if 0 <= own < words * LANES:
        counts[own] = -len(query)
    left = _count_lists(likers, block, query, needed, counts)
    if left < 0:
        return 0

    alive_count = 0
    for word in range(words):
        alive[alive_count] = word
        alive_count += at_least(counts, word, needed - left) != 0
    while left and alive_count:
        rows = (
            _bitmap(query, left - 1, first_word, words),
            _bitmap(query, left - 2, first_word, words),
            _bitmap(query, left - 3, first_word, words),
            _bitmap(query, left - 4, first_word, words),
            _bitmap(query, left - 5, first_word, words),
            _bitmap(query, left - 6, first_word, words),
            _bitmap(query, left - 7, first_word, words),
            _bitmap(query, left - 8, first_word, words),
        )
        left = max(0, left - GROUP)
        kept = 0
        for entry in range(alive_count):
            word = alive[entry]
            # A cache line lasts eight words, so each word fetches for one of the next eight rows.
            following = _bitmap(query, left - 1 - entry % GROUP, first_word, words)
            prefetch(likers.bitmaps, following + word)
            add_bits(counts, word, likers.bitmaps, rows)
            alive[kept] = word
            kept += at_least(counts, word, needed - left) != 0
        alive_count = kept
    return alive_count


@step
def _offer(
    metric: int, query_size: int, shared: int, size: int, user: int, ranking: np.ndarray, limit: int
) -> None:
    """Put a user in their place among the first `limit` rows, if they have one."""
    row = limit
    while row:
        lead = _lead(metric, query_size, shared, size, ranking, row - 1)
        if (lead or ranking[row - 1, USER] - user) < 0:
            break
        row -= 1
        for column in range(3):
            ranking[row + 1, column] = ranking[row, column]
    ranking[row, SHARED], ranking[row, SIZE], ranking[row, USER] = shared, size, user


@step
def _search_index(
    likers: Likers,
    replaced: np.ndarray,
    query: np.ndarray,
    own: int,
    metric: int,
    ranking: np.ndarray,
    limit: int,
    counts: np.ndarray,
    alive: np.ndarray,
) -> None:
    blocks, sizes, query_size = likers.blocks, likers.sizes, len(query)
    # A good start raises the bar early. Overlap favours the largest users, and the other
    # metrics those of the query's size: from there go down in size, and then up.
    start = 0
    if metric != OVERLAP:
        while start + 1 < len(blocks) and sizes[blocks[start + 1, 0]] > query_size:
            start += 1
    for turn in range(len(blocks)):
        block = start + turn if start + turn < len(blocks) else len(blocks) - 1 - turn
        first = blocks[block, 0]
        last = min(first + blocks[block, 1] * LANES, len(sizes)) - 1
        needed = _needed(metric, query_size, sizes[last], sizes[first], ranking, limit - 1)
        if needed > min(query_size, sizes[first]):
            continue
        for entry in range(_count_block(likers, block, query, needed, own - first, counts, alive)):
            word = alive[entry]
            low = first + word * LANES
            smallest = sizes[min(low + LANES - 1, last)]
            needed = _needed(metric, query_size, smallest, sizes[low], ranking, limit - 1)
            lanes = at_least(counts, word, min(needed, query_size))
            while lanes:
                user = low + lowest_bit(lanes)
                lanes &= lanes - 1
                shared, size = np.int64(counts[user - first]), np.int64(sizes[user])
                lead = _lead(metric, query_size, shared, size, ranking, limit - 1)
                if lead >= 0 and not replaced[user]:
                    _offer(metric, query_size, shared, size, user, ranking, limit)


@step
def _search_overlay(
    likers: Likers,
    first: int,
    query: np.ndarray,
    own: int,
    metric: int,
    ranking: np.ndarray,
    limit: int,
    counts: np.ndarray,
    alive: np.ndarray,
) -> int:
    """Returns the rows in use: past `limit` come the users who tie with the last place."""
    query_size, used = len(query), limit
    needed = _needed(metric, query_size, np.int32(1), np.int32(2**31 - 1), ranking, limit - 1)
    alive_count = _count_block(likers, np.int64(0), query, needed, own, counts, alive)
    for ties in (False, True):
        for entry in range(alive_count):
            lanes = at_least(counts, alive[entry], needed)
            while lanes:
                slot = alive[entry] * LANES + lowest_bit(lanes)
                lanes &= lanes - 1
                shared, size = np.int64(counts[slot]), np.int64(likers.sizes[slot])
                lead = _lead(metric, query_size, shared, size, ranking, limit - 1)
                if not ties and lead > 0:
                    _offer(metric, query_size, shared, size, first + slot, ranking, limit)
                elif ties and lead == 0 and first + slot > ranking[limit - 1, USER]:
                    ranking[used, SHARED], ranking[used, SIZE] = shared, size
                    ranking[used, USER] = first + slot
                    used += 1
        needed = max(needed, ranking[limit - 1, SHARED])
    return used


@njit(cache=True)
def search(
    likers: Likers,
    replaced: np.ndarray,
    overlay: Likers,
    query: np.ndarray,
    own_user: int,
    own_slot: int,
    metric: int,
    limit: int,
    ranking: np.ndarray,
    counts: np.ndarray,
    alive: np.ndarray,
) -> int:
    """Rank the users most like `query` (movies, ascending), and return how many rows that fills.

    Ties go to the larger user and then to the lower number. An overlay's user is numbered after the
    index's, by slot, which says nothing of how they should be ordered; so all of them who tie for
    the last place are added. `replaced` marks the index's users who no longer count.

    `ranking` needs a row for each place and slot and one more; `counts` a signed counter for each
    user of the largest block, and `alive` an entry for each word.
    """
    for row in range(limit):
        ranking[row, SHARED], ranking[row, SIZE] = 0, 1
    _search_index(likers, replaced, query, own_user, metric, ranking, limit, counts, alive)
    used = limit
    if overlay.blocks[0, 1]:
        first = len(likers.sizes)
        used = _search_overlay(
            overlay, first, query, own_slot, metric, ranking, limit, counts, alive
        )
    while used and not ranking[used - 1, SHARED]:
        used -= 1
    return used
