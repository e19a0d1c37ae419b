"""Growing quantile trees with scikit-learn. Only training imports this.

scikit-learn's weighted quantiles would take most of the time, so it is given features that are
binned already, and a quicker way to set a leaf. That way, and reading the trees out, rest on its
private names. Tests compare both with its public behaviour.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from sklearn._loss.loss import PinballLoss
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from recommender.services.engine.boosted.trees import TreeEnsemble
from recsite.ml.bundles import Array

_BINS = 63


class Binned(NamedTuple):
    """A feature's code is at most c just when its value is at most edge c."""

    codes: Array  # (rows, features)
    edges: Array  # (features, _BINS - 1)

    @classmethod
    def of(cls, features: Array) -> Self:
        edges = np.array([_edges(np.sort(column)) for column in features.T])
        codes = list(map(np.searchsorted, edges, features.T))
        return cls(np.array(codes, np.uint8).T, edges)


def _edges(values: Array) -> Array:
    """The least value, which may stand for a missing one, has a bin of its own."""
    others = values[min(values.searchsorted(values[0], side="right"), len(values) - 1) :]
    return np.r_[values[:1], others[np.arange(1, _BINS - 1) * len(others) // (_BINS - 1)]]


class QuantileLoss(PinballLoss):
    def fit_intercept_only(self, y_true: Array, sample_weight: Array) -> float:
        order = y_true.argsort()
        running = sample_weight[order].cumsum()
        return y_true[order[running.searchsorted(self.closs.quantile * running[-1])]]


def grow(
    features: Binned,
    targets: Array,
    weights: Array,
    rows: Array,
    held: Array,
    quantile: float,
    **options: Any,
) -> TreeEnsemble:
    """TreeEnsemble that learn from `rows`, and as many of them as do best on `held`."""
    booster = HistGradientBoostingRegressor(
        loss=QuantileLoss(weights, quantile),
        max_depth=9,
        max_features=0.3,
        max_bins=_BINS,
        early_stopping=True,
        n_iter_no_change=25,
        random_state=0,
        **options,
    )
    # One thread leaves room for requests, and OpenMP's threads stall on busy cores.
    with threadpool_limits(1):
        booster.fit(
            features.codes[rows],
            targets[rows],
            weights[rows],
            X_val=features.codes[held],
            y_val=targets[held],
            sample_weight_val=weights[held],
        )
    return read_out(booster, int(np.argmax(booster.validation_score_)), features.edges)


def read_out(booster: Any, count: int, edges: Array) -> TreeEnsemble:
    """The first trees of a booster that was fitted to codes, for features as they come."""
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
                column = node["feature_idx"]
                edge = edges[column, int(node["num_threshold"])]
                rows.append((column, edge, root + len(queue), 0))
                queue += [node["left"], node["right"]]
    columns, thresholds, children, leaves = np.array(rows, float).reshape(-1, 4).T
    return TreeEnsemble(
        booster._baseline_prediction.item(),
        np.array(roots, np.uint32),
        np.array(depths, np.uint32),
        columns.astype(np.uint16),
        thresholds.astype(np.float32),
        children.astype(np.uint32),
        leaves.astype(np.float32),
    )
