"""Scores lists against the links that a blog's authors made between its posts."""

from collections.abc import Iterable

import numpy as np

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
    discounts = 1 / np.log2(np.arange(DEPTH) + 2)
    gains = [
        sum(discounts[place] for place, post in enumerate(found) if post in right)
        / discounts[: len(right)].sum()
        for found, right in zip(lists[:, :DEPTH].tolist(), linked, strict=True)
    ]
    return float(np.mean(gains))
