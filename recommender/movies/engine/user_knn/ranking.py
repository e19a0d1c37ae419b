"""The best users so far, the three metrics, and what it takes to join the best.

Scores are compared as whole numbers, so ties are exact. They go to the user with more likes, and
then to the lower number.
"""

import math
from typing import NamedTuple

import numpy as np

from recsite.ml.kernels import step

OVERLAP, COSINE, JACCARD = range(3)
METRICS = {"overlap": OVERLAP, "cosine": COSINE, "jaccard": JACCARD}
# Columns of `Ranking.rows`.
SHARED, SIZE, USER = range(3)


class Ranking(NamedTuple):
    rows: np.ndarray  # best first; a row that shares nothing is still free
    last: int  # the row of the last place
    metric: int
    query_size: int


@step
def score(ranking: Ranking, row: int) -> float:
    """The cosine or Jaccard. The overlap is `SHARED` itself."""
    shared, size = ranking.rows[row, SHARED], ranking.rows[row, SIZE]
    if ranking.metric == COSINE:
        # One division of whole numbers, so that equal scores are equal floats.
        return math.sqrt(shared * shared / (size * ranking.query_size))
    return shared / (size + ranking.query_size - shared)


@step
def lead(ranking: Ranking, row: int, shared: int, size: int) -> int:
    """Positive if a user beats the one in `row`, by score and then by size; zero for a tie."""
    its_shared, its_size = ranking.rows[row, SHARED], ranking.rows[row, SIZE]
    if ranking.metric == OVERLAP:
        by_score = shared - its_shared
    elif ranking.metric == COSINE:
        by_score = shared * shared * its_size - its_shared * its_shared * size
    else:
        by_score = shared * (its_size + ranking.query_size) - its_shared * (
            size + ranking.query_size
        )
    return by_score or size - its_size


@step
def needed(ranking: Ranking, smallest: int, largest: int) -> int:
    """A count of shared movies below which no user of these sizes ties with the last place."""
    shared, size = ranking.rows[ranking.last, SHARED], ranking.rows[ranking.last, SIZE]
    if ranking.metric == OVERLAP:
        return max(1, shared + (largest < size))
    # The second terms hold because nobody shares more movies than they like.
    if ranking.metric == COSINE:
        count = max(shared * math.sqrt(smallest / size), shared * shared / size)
    else:
        count = max(
            shared * (smallest + ranking.query_size) / (size + ranking.query_size),
            shared * ranking.query_size / (size + ranking.query_size - shared),
        )
    # Rounding must err towards keeping a user, whom `lead` then judges exactly.
    return max(1, math.ceil(count - 1e-6))


@step
def put(rows: np.ndarray, row: int, shared: int, size: int, user: int) -> None:
    rows[row, SHARED], rows[row, SIZE], rows[row, USER] = shared, size, user


@step
def offer(ranking: Ranking, shared: int, size: int, user: int) -> bool:
    """Give a user their place, if they have one."""
    rows, low, place = ranking.rows, 0, ranking.last + 1
    # A binary search that starts at the last place, where most users fail.
    row = ranking.last
    while low < place:
        if (lead(ranking, row, shared, size) or rows[row, USER] - user) > 0:
            place = row
        else:
            low = row + 1
        row = (low + place) // 2
    if place > ranking.last:
        return False
    for row in range(ranking.last, place, -1):
        put(rows, row, rows[row - 1, SHARED], rows[row - 1, SIZE], rows[row - 1, USER])
    put(rows, place, shared, size, user)
    return True
