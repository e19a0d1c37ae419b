"""Boosted trees as they serve: from flat arrays, without the library that grew them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recsite.ml.bundles import Array, ArrayBundle
from recsite.ml.kernels import brief

_BLOCK = 64


@brief
def sum_leaves(start: float, depth: int, columns: Array, values: Array, features: Array) -> Array:
    # A block of rows descends in step, with no branch, so the processor overlaps their loads.
    sums = np.full(len(features), start)
    nodes = np.empty(_BLOCK, np.uint32)
    for first in range(0, len(features), _BLOCK):
        block, block_sums = features[first : first + _BLOCK], sums[first : first + _BLOCK]
        for tree in range(len(values)):
            tested, limits = columns[tree], values[tree]
            for row in range(len(block)):
                nodes[row] = 1
            for _ in range(depth):
                for row in range(len(block)):
                    node = nodes[row]
                    nodes[row] = 2 * node + (block[row, tested[node]] >= limits[node])
            for row in range(len(block)):
                block_sums[row] += limits[nodes[row]]
    return sums


@dataclass(frozen=True)
class TreeEnsemble(ArrayBundle):
    """Complete trees, a row each. The root is node 1, and node n has children 2n and 2n + 1."""

    start: float
    depth: int
    columns: Array  # (trees, 2 ** depth) uint8: the feature that each inner node tests
    values: Array  # (trees, 2 ** (depth + 1)) float32: the thresholds, and then the leaves

    @cached_property
    def arrays(self) -> tuple[float, int, Array, Array]:
        """As `sum_leaves` takes them."""
        return float(self.start), self.depth, self.columns, self.values

    def predict(self, features: Array) -> Array:
        return sum_leaves(*self.arrays, features)
