"""Keeping the best few items of many, inside a compiled loop."""

import numpy as np

from recsite.ml.kernels import step


@step
def keep_best(items: np.ndarray, scores: np.ndarray, item: int, score: float) -> None:
    """Insert an item that beats the last of `scores`, which fall. The earlier item wins a tie."""
    place = len(scores) - 1
    while place and scores[place - 1] < score:
        items[place], scores[place] = items[place - 1], scores[place - 1]
        place -= 1
    items[place], scores[place] = item, score
