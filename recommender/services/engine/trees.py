"""Boosted trees: grown by scikit-learn, and served from flat arrays without it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba import njit

from recommender.services.engine.stored import Array, Stored

_BLOCK = 64


@njit(cache=True, nogil=True)
def _sum_leaves(
    roots: Array,
    depths: Array,
    columns: Array,
    thresholds: Array,
    children: Array,
    leaves: Array,
    features: Array,
) -> Array:
    # A block of rows descends in step, with no branch, so the processor overlaps their loads.
    sums = np.zeros(len(features))
    nodes = np.empty(_BLOCK, np.uint32)
    for start in range(0, len(features), _BLOCK):
        block, block_sums = features[start : start + _BLOCK], sums[start : start + _BLOCK]
        for tree in range(len(roots)):
            nodes[:] = roots[tree]
            for _ in range(depths[tree]):
                for row in range(len(block)):
                    node = nodes[row]
                    nodes[row] = children[node] + (block[row, columns[node]] > thresholds[node])
            for row in range(len(block)):
                block_sums[row] += leaves[nodes[row]]
    return sums


@dataclass(frozen=True)
class Trees(Stored):
    """A node's children are adjacent. A leaf is its own left child, and never goes right."""

    start: float
    roots: Array
    depths: Array
    columns: Array
    thresholds: Array
    children: Array
    leaves: Array

    @classmethod
    def of(cls, booster: Any, count: int) -> Self:
        """The first trees of a fitted `HistGradientBoostingRegressor`.

        scikit-learn has no public view of them. A test compares our answers with its own.
        """
        roots, depths = [], []
        rows: list[tuple[float, ...]] = []
        for (tree,) in booster._predictors[:count]:
            root, queue = len(rows), [0]
            roots.append(root)
            depths.append(tree.get_max_depth())
            for number in queue:
                node = tree.nodes[number]
                if node["is_leaf"]:
                    rows.append((0, np.inf, len(rows), node["value"]))
                else:
                    rows.append((node["feature_idx"], node["num_threshold"], root + len(queue), 0))
                    queue += [node["left"], node["right"]]
        columns, exact, children, leaves = np.array(rows, float).reshape(-1, 4).T
        # Rounding a threshold down keeps every single-precision feature on its side of it.
        thresholds = exact.astype(np.float32)
        thresholds = np.where(thresholds > exact, np.nextafter(thresholds, -np.inf), thresholds)
        return cls(
            booster._baseline_prediction.item(),
            np.array(roots, np.uint32),
            np.array(depths, np.uint32),
            columns.astype(np.uint16),
            thresholds,
            children.astype(np.uint32),
            leaves.astype(np.float32),
        )

    def predict(self, features: Array, part: slice = slice(None)) -> Array:
        """The sum over the trees, or over a part of them. The first part includes `start`."""
        nodes = self.columns, self.thresholds, self.children, self.leaves
        sums = _sum_leaves(self.roots[part], self.depths[part], *nodes, features)
        return sums if part.start else sums + self.start
