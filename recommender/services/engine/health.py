"""What the order of a caller's good and failed calls says about a service."""

import numpy as np

from recommender.services.constants import FAILURES_TO_FALL, SUCCESSES_TO_RISE
from recommender.services.engine.grouping import runs
from recsite.ml.bundles import Array

CALLS_JUDGED = 40

# The columns of a pair's outcomes.
IS_DOWN, LAST_GOOD, LAPSES, JUDGED = range(4)


def outcomes(pairs: Array, ok: Array, times: Array) -> Array:
    """A row for each pair. Calls are sorted by pair and time, and `pairs` numbers them from 0.

    A lapse is a streak of failures among the last CALLS_JUDGED calls. One outage is not counted,
    since once it is over it says nothing about the next call.
    """
    counts = np.bincount(pairs)
    table = np.zeros((len(counts), JUDGED + 1))
    table[:, JUDGED] = counts.clip(max=CALLS_JUDGED)
    table[:, LAST_GOOD] = -np.inf
    if not len(pairs):
        return table

    starts, lengths = runs(pairs, ok)
    owners, is_good, ends = pairs[starts], ok[starts], starts + lengths
    np.maximum.at(table[:, LAST_GOOD], owners[is_good], times[ends[is_good] - 1])

    # A shorter streak leaves the state as it was, which is what stops it from flapping.
    is_decisive = lengths >= np.where(is_good, SUCCESSES_TO_RISE, FAILURES_TO_FALL)
    decisive = np.flatnonzero(is_decisive)
    last = decisive[np.diff(owners[decisive], append=-1) != 0]
    table[owners[last], IS_DOWN] = ~is_good[last]

    is_lapse = ~is_good & (counts.cumsum()[owners] - ends < CALLS_JUDGED)
    table[:, LAPSES] = np.bincount(owners[is_lapse], minlength=len(counts))
    table[np.unique(owners[is_lapse & is_decisive]), LAPSES] -= 1
    return table
