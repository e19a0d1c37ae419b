"""Boosted trees as they serve: from flat arrays, without scikit-learn."""

from dataclasses import dataclass

import numpy as np

from recsite.ml.bundles import Array, ArrayBundle
from recsite.ml.kernels import compiled

_BLOCK = 64


@compiled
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
class TreeEnsemble(ArrayBundle):
    """A node's children are adjacent. A leaf is its own left child, and never goes right."""

    start: float
    roots: Array
    depths: Array
    columns: Array
    thresholds: Array
    children: Array
    leaves: Array

    def predict(self, features: Array, part: slice = slice(None)) -> Array:
        """The sum over the trees, or over a part of them. The first part includes `start`."""
        nodes = self.columns, self.thresholds, self.children, self.leaves
        sums = _sum_leaves(self.roots[part], self.depths[part], *nodes, features)
        return sums if part.start else sums + self.start
