"""Fits geography, and sizes its intervals on callers that it has not seen."""

from dataclasses import replace

import numpy as np

from recommender.services.engine.baselines import PerService
from recommender.services.engine.data import MetricData
from recommender.services.engine.geography.method import CAUTIOUS_MARGINS, Geography
from recommender.services.engine.validation import ENOUGH_FOR_TAILS, TAIL
from recsite.ml.bundles import Array

_FOLDS = 5
_ENOUGH_CELLS = 5_000
_MOST_CALLERS = 200
# One caller's errors go together, so it takes this many callers to half believe their margins.
_PRIOR_CALLERS = 4


def fit_geography(data: MetricData) -> tuple[Geography, Array]:
    """Also the mean errors of geography and of the median, if any cell could be held out."""
    geography, cells = Geography.build(data), data.cells
    active = np.random.default_rng(0).permutation(np.unique(cells.callers))
    placed = active[~np.isnan(data.callers.positions[active, 0])][:_MOST_CALLERS]
    trials: list[Array] = []
    for held in np.array_split(placed, _FOLDS):
        is_held = np.isin(cells.callers, held)
        if len(held) and not is_held.all() and sum(map(len, trials)) < _ENOUGH_CELLS:
            trials += _trials(data, is_held, geography)
    if sum(map(len, trials)) < ENOUGH_FOR_TAILS:
        return geography, np.empty(0)

    table = np.vstack(trials)
    margins = np.quantile(table[:, 0], [TAIL, 1 - TAIL], method="weibull")
    belief = len(trials) / (len(trials) + _PRIOR_CALLERS)
    margins = belief * margins.clip((-np.inf, 0), (0, np.inf)) + (1 - belief) * CAUTIOUS_MARGINS
    return replace(geography, margins=margins), table[:, 1:].mean(axis=0)


def _trials(data: MetricData, is_held: Array, like: Geography) -> list[Array]:
    """For each caller, a row for each cell: its error in standard deviations, and both misses."""
    known, truth = data.keeping(~is_held), data.cells[is_held]
    geography, medians = Geography.build(known, like), PerService.median(known).figures
    trials = []
    for caller, rows in truth.by_caller():
        own = truth[rows]
        standpoint, services = geography.standpoint(known.row(caller)), own.services.astype(int)
        logs, deviations = geography.logs(standpoint, services, geography.points[services])
        misses = np.abs([np.exp(logs), medians[services]] - own.values)
        trials.append(np.column_stack([(np.log(own.latest) - logs) / deviations, *misses]))
    return trials
