"""Scores of ranked lists. `hits[user, place]` says whether that place holds a hidden like."""

import numpy as np


def ndcg(hits: np.ndarray, hidden_counts: np.ndarray) -> np.ndarray:
    """Each user's nDCG with binary gains. The ideal list starts with every possible hit."""
    discounts = 1 / np.log2(np.arange(hits.shape[1]) + 2)
    return hits @ discounts / discounts.cumsum()[np.minimum(hidden_counts, len(discounts)) - 1]


def recall(hits: np.ndarray, hidden_counts: np.ndarray) -> np.ndarray:
    """The share of each user's hidden likes that their list holds."""
    return hits.sum(axis=1) / hidden_counts
