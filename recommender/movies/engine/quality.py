"""Scores of ranked lists. `hits[user, place]` says whether that place holds a hidden like."""

import numpy as np


def ndcg(hits: np.ndarray, hidden_counts: np.ndarray) -> np.ndarray:
    """Each user's nDCG with binary gains. The ideal list starts with every possible hit."""
    return hits @ _discounts(hits.shape[1]) / ideal_gain(hidden_counts, hits.shape[1])


def ideal_gain(hidden_counts: np.ndarray, depth: int) -> np.ndarray:
    return _discounts(depth).cumsum()[np.minimum(hidden_counts, depth) - 1]


def recall(hits: np.ndarray, hidden_counts: np.ndarray) -> np.ndarray:
    """The share of each user's hidden likes that their list holds."""
    return hits.sum(axis=1) / hidden_counts


def _discounts(depth: int) -> np.ndarray:
    return 1 / np.log2(np.arange(depth) + 2)
