"""Scores every method on cells that it has not seen."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from recommender.services.engine.baselines import IPCC, UIPCC, UPCC, PerService, UserMean
from recommender.services.engine.data import Cells, Method, MetricData, predict_cells
from recommender.services.engine.geography import globe
from recommender.services.engine.model import MetricModel
from recsite.ml.bundles import Array

# The baseline that picks the closest service. It ranks, but predicts no value.
NEAREST = "nearest"
_FOLDS = 5
_ENOUGH_CELLS = 2_000
_MOST_CALLERS = 500


class Score(NamedTuple):
    method: str
    mae: float | None  # as is the next, for the methods that predict a value
    rmse: float | None
    coverage: float | None  # of the 90% interval, for the methods that give one
    regret: float | None  # how much worse the top pick is than the best, for a mean caller
    cells: int


class Trial(NamedTuple):
    truth: Cells
    estimates: dict[str, Array]  # by method: a column of predictions, then low and high if any


def splits(data: MetricData) -> Iterator[tuple[MetricData, Cells]]:
    """A fifth of the cells is held out. Small data takes turns, so that more of it is scored."""
    random, cells = np.random.default_rng(0), data.cells
    folds = random.permutation(len(cells)) % _FOLDS
    asking = np.isin(cells.callers, random.permutation(np.unique(cells.callers))[:_MOST_CALLERS])
    for fold in range(_FOLDS if len(cells) < _ENOUGH_CELLS else 1):
        held = (folds == fold) & asking
        held &= np.isin(cells.services, cells.services[~held])
        if held.any():
            yield data.keeping(~held), cells[held]


def baselines(known: MetricData) -> dict[str, Method]:
    by_users, by_items = UPCC(known), IPCC(known)
    return {
        "umean": UserMean(known),
        "imean": PerService.mean(known),
        "median": PerService.median(known),
        "upcc": by_users,
        "ipcc": by_items,
        "uipcc": UIPCC(by_users, by_items),
    }


def run_trial(model: MetricModel, known: MetricData, truth: Cells) -> Trial:
    estimates = {
        name: predict_cells(method, known, truth)[:, None]
        for name, method in baselines(known).items()
    }
    if (km := _distances(known, truth)) is not None:
        estimates[NEAREST] = known.sign * km[:, None]
    placed = model.regionknn.regions.place_all(known)
    for name in ("regionknn", "boosted"):
        estimates[name] = np.vstack(
            [
                model.scorer(placed.row(caller), name).estimates(truth.services[rows])
                for caller, rows in truth.by_caller()
            ]
        )
    return Trial(truth, estimates)


def _distances(known: MetricData, truth: Cells) -> Array | None:
    """An unknown one is further than any. None if all are."""
    homes, hosts = globe.points(known.callers.positions), globe.points(known.services.positions)
    if np.isnan(homes[:, 0]).all() or np.isnan(hosts[:, 0]).all():
        return None
    return np.nan_to_num(globe.distances(homes[truth.callers], hosts[truth.services]), nan=np.inf)


def scores(trials: list[Trial], sign: int) -> list[Score]:
    values = np.concatenate([trial.truth.values for trial in trials])
    latest = np.concatenate([trial.truth.latest for trial in trials])
    results = []
    for name in trials[0].estimates:
        predictions, *bounds = np.vstack([trial.estimates[name] for trial in trials]).T
        errors = None if name == NEAREST else predictions - values
        regrets = [
            regret
            for truth, estimates in trials
            for regret in _regrets(truth, estimates[name][:, 0], sign)
        ]
        results.append(
            Score(
                name,
                mae=None if errors is None else float(np.abs(errors).mean()),
                rmse=None if errors is None else float(np.sqrt((errors**2).mean())),
                coverage=_coverage(latest, *bounds) if bounds else None,
                regret=float(np.mean(regrets)) if regrets else None,
                cells=len(values),
            )
        )
    return results


def _coverage(calls: Array, low: Array, high: Array) -> float:
    return float(np.mean((low <= calls) & (calls <= high)))


def _regrets(truth: Cells, predictions: Array, sign: int) -> Iterator[float]:
    """For each caller who has a choice. Tied picks share the blame."""
    for _, rows in truth.by_caller():
        costs, expected = sign * truth.values[rows], sign * predictions[rows]
        if len(costs) > 1:
            yield costs[expected == expected.min()].mean() - costs.min()
