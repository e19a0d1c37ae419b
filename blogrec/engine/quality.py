"""Scores lists against the links that a blog's authors made between its posts."""

from collections.abc import Iterable

import numpy as np

from recsite.ml import quality

DEPTH = 5


def linked_posts(links: Iterable[tuple[int, int]]) -> dict[int, set[int]]:
    """Two posts are related if either links to the other."""
    linked: dict[int, set[int]] = {}
    for source, target in links:
        if source != target:
            linked.setdefault(source, set()).add(target)
            linked.setdefault(target, set()).add(source)
    return linked


def ndcg(lists: np.ndarray, linked: Iterable[set[int]]) -> float:
    """Mean nDCG@5 with binary gains. `linked` has the right answers for each row of `lists`."""
    right = list(linked)
    hits = [np.isin(found[:DEPTH], list(some)) for found, some in zip(lists, right, strict=True)]
    return float(quality.ndcg(np.array(hits), np.array(list(map(len, right)))).mean())
