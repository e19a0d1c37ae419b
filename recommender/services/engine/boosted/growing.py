"""Growing trees with XGBoost, and reading them out of its JSON. Only training imports this."""

import json
from typing import Any, NamedTuple

import numpy as np
import xgboost

from recommender.services.engine.boosted.trees import TreeEnsemble
from recsite.ml.bundles import Array

# One thread leaves room for requests, and OpenMP's threads stall on busy cores.
_OPTIONS = {"nthread": 1, "max_bin": 64, "colsample_bytree": 0.5}
_PATIENCE = 20
_LEAST_SOFTNESS = 1e-3


class Sample(NamedTuple):
    features: Array
    targets: Array
    weights: Array

    def rows(self, chosen: Array) -> Sample:
        return Sample(*(column[chosen] for column in self))


def grow_median(taught: Sample, held: Sample, count: int, depth: int) -> TreeEnsemble:
    """Up to `count` trees: as many as do best on `held`."""
    # An absolute loss with its corner rounded needs no sort for each leaf, which halves the time.
    targets, weights = taught.targets.astype(np.float32), taught.weights.astype(np.float32)
    softness = max(float(np.median(np.abs(targets))) / 2, _LEAST_SOFTNESS)

    def slopes_and_curvatures(predictions: Array, _: Any) -> tuple[Array, Array]:
        errors = predictions - targets
        curvatures = weights / np.sqrt(1 + np.square(errors / softness))
        return errors * curvatures, curvatures

    options = {"eta": 0.2, "min_child_weight": 10, "eval_metric": "mae"}
    return _grow(taught, held, count, depth, options, obj=slopes_and_curvatures)


def grow_quantile(taught: Sample, held: Sample, share: float) -> TreeEnsemble:
    options = {"objective": "reg:quantileerror", "quantile_alpha": share}
    return _grow(taught, held, 30, 4, options | {"eta": 0.25, "min_child_weight": 100})


def _grow(
    taught: Sample, held: Sample, count: int, depth: int, options: dict[str, Any], **more: Any
) -> TreeEnsemble:
    def matrix(sample: Sample, like: Any = None) -> Any:
        features, targets, weights = sample
        binning = {name: _OPTIONS[name] for name in ("nthread", "max_bin")}
        return xgboost.QuantileDMatrix(features, targets, weight=weights, ref=like, **binning)

    # Trees learn slowly where everything is, so they start from there.
    start = float(np.quantile(taught.targets, options.get("quantile_alpha", 0.5)))
    learning = matrix(taught)
    booster = xgboost.train(
        _OPTIONS | options | {"max_depth": depth, "base_score": start},
        learning,
        count,
        evals=[(matrix(held, learning), "held")],
        early_stopping_rounds=_PATIENCE,
        verbose_eval=False,
        **more,
    )
    return read_out(booster[: booster.best_iteration + 1], start, depth)


def read_out(booster: xgboost.Booster, start: float, depth: int) -> TreeEnsemble:
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    columns = np.zeros((len(trees), 2**depth), np.uint8)
    values = np.zeros((len(trees), 2 ** (depth + 1)), np.float32)
    for row, tree in enumerate(trees):
        tested, conditions = np.array(tree["split_indices"]), np.array(tree["split_conditions"])
        children = np.column_stack([tree["left_children"], tree["right_children"]])
        # A leaf's condition is its value. It is both of its own children, down to the last level.
        children = np.where(children < 0, np.arange(len(children))[:, None], children)
        nodes = np.zeros(1, int)
        for level in range(depth):
            slots = row, slice(2**level, 2 ** (level + 1))
            columns[slots], values[slots] = tested[nodes], conditions[nodes]
            nodes = children[nodes].ravel()
        values[row, 2**depth :] = conditions[nodes]
    return TreeEnsemble(start, depth, columns, values)
