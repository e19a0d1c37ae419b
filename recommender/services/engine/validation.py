"""Choosing between methods, and sizing intervals, from errors on cells that were held out."""

import math

import numpy as np

from recsite.ml.bundles import Array

TAIL = 0.05  # an interval leaves this share of calls on each side
ENOUGH_FOR_TAILS = 19  # the extremes of n values bound (n - 1) / (n + 1) of the next ones
_WIDTH_WITHOUT_EVIDENCE = np.log(3)


def hold_out(rows: int, random: np.random.Generator) -> Array:
    """A mask of a tenth of the rows, or of more where a tenth would say little."""
    return random.random(rows) < np.clip(3_000 / max(rows, 1), 0.1, 0.25)


def clearly_better(errors: Array, rival_errors: Array) -> bool:
    """Whether the mean gain over the rival, on the same cells, exceeds two standard errors."""
    gains = rival_errors - errors
    if np.count_nonzero(gains) < 6:
        return False
    return bool(gains.mean() > 2 * gains.std(ddof=1) / np.sqrt(len(gains)))


def margins(log_errors: Array) -> Array:
    """The logarithms of the factors that turn a prediction into its low and high bounds."""
    if len(log_errors) < ENOUGH_FOR_TAILS:
        return np.array([-1, 1]) * np.abs(log_errors).max(initial=_WIDTH_WITHOUT_EVIDENCE)
    low, high = np.quantile(log_errors, [TAIL, 1 - TAIL], method="weibull")
    return np.array([min(low, 0), max(high, 0)])


def bounded(predictions: Array, log_margins: Array) -> Array:
    """(rows, 3): prediction, low and high."""
    return predictions[:, None] * (1.0, *map(math.exp, log_margins.tolist()))
