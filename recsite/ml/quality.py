"""Scores of ranked lists. `hits[user, place]` says whether that place holds a wanted item."""

import numpy as np


def ndcg(hits: np.ndarray, wanted_counts: np.ndarray) -> np.ndarray:
    """Each user's nDCG with binary gains. The ideal list starts with every possible hit."""
    return hits @ _discounts(hits.shape[1]) / ideal_gain(wanted_counts, hits.shape[1])


def ideal_gain(wanted_counts: np.ndarray, depth: int) -> np.ndarray:
    return _discounts(depth).cumsum()[np.minimum(wanted_counts, depth) - 1]


def recall(hits: np.ndarray, wanted_counts: np.ndarray) -> np.ndarray:
    """The share of each user's wanted items that their list holds."""
    return hits.sum(axis=1) / wanted_counts


def _discounts(depth: int) -> np.ndarray:
    return 1 / np.log2(np.arange(depth) + 2)
