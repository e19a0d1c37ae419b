"""What each group of callers has seen of each service, and the medians that thin data allows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from recommender.services.engine.data import (
    AS,
    COUNTRY,
    EVERYBODY,
    NETWORK,
    REGION,
    SUBNET,
    CallerRow,
    Cells,
    MetricData,
    Places,
)
from recommender.services.engine.grouping import find, group, pair_keys
from recommender.services.engine.validation import clearly_better, margins
from recsite.ml.bundles import Array, ArrayBundle

LEVELS = np.array([SUBNET, NETWORK, REGION, AS, COUNTRY, EVERYBODY])
MEDIAN, LOWEST, HIGHEST, COUNT = range(4)
_FOLDS = 20
_VALIDATION_CELLS = 5_000


def level_keys(groups: Array, services: Array) -> Array:
    """A key for each service and level, negative where the caller's group is unknown."""
    return pair_keys(services[:, None], groups[..., LEVELS])


def by_level(
    places: Places,
    callers: Array,
    services: Array,
    summarise: Callable[[Array, Array], tuple[Array, Array]],
) -> tuple[Array, Array]:
    """The sorted keys of every level, and a row for each. Levels take turns, to spare memory.

    `summarise` takes some rows and their keys, and returns the distinct keys and their figures.
    """
    parts = []
    for level in LEVELS:
        keys = pair_keys(services, places.groups[:, level][callers])
        rows = np.flatnonzero(keys >= 0)
        parts.append(summarise(rows, keys[rows]))
    keys, figures = map(np.concatenate, zip(*parts, strict=True))
    parts.clear()
    order = keys.argsort(kind="stable")
    return keys[order], figures[order]


def closest(rows: Array) -> Array:
    """Of a table's rows for each service and level, the first that exists, or -1."""
    return rows[np.arange(len(rows)), (rows >= 0).argmax(axis=1)]


@dataclass(frozen=True)
class Nearby(ArrayBundle):
    keys: Array
    figures: Array  # (keys + 1, 4). The last row is NaN, for the keys that are not found

    @classmethod
    def build(cls, data: MetricData) -> Self:
        cells = data.cells

        def summarise(rows: Array, keys: Array) -> tuple[Array, Array]:
            groups = group(keys, cells.values[rows], cells.weights[rows])
            figures = groups.medians, groups.lowest, groups.highest, groups.counts
            return groups.keys, np.stack(figures, axis=1, dtype=np.float32)

        keys, figures = by_level(data.callers, cells.callers, cells.services, summarise)
        return cls(keys, np.vstack([figures, np.full(4, np.nan)], dtype=np.float32))

    @cached_property
    def starts(self) -> Array:
        """Of each service's keys, up to the end of the last service that has any."""
        return self.keys.searchsorted(np.arange((self.keys[-1] >> 32) + 2) << 32)

    def rows(self, groups: Array, services: Array) -> Array:
        """(services, levels) rows of `figures`, for one caller's groups or a caller per service."""
        return find(self.keys, level_keys(groups, services))

    def seen_from(self, groups: Array, services: Array, furthest: int) -> Array:
        """Whether each service was measured in the group at this level, or in a closer one."""
        keys = pair_keys(services[:, None], groups[SUBNET : furthest + 1])
        return find(self.keys, keys).max(axis=1) >= 0


@dataclass(frozen=True)
class Medians(ArrayBundle):
    """The service's median: among the closest callers, if that has proved better, or among all."""

    local: bool
    margins: Array
    errors: Array  # on held-out cells: the mean of this choice and of the overall median, if any

    @classmethod
    def fit(cls, data: MetricData) -> Self:
        random = np.random.default_rng(0)
        cells = data.cells
        folds = random.permutation(len(cells)) % _FOLDS
        local, overall = np.full((2, len(cells)), np.nan)
        for fold in range(min(_FOLDS, len(cells), 1 + _FOLDS * _VALIDATION_CELLS // len(cells))):
            held = folds == fold
            nearby = Nearby.build(data.keeping(~held))
            rows = nearby.rows(data.callers.groups[cells.callers[held]], cells.services[held])
            local[held] = nearby.figures[closest(rows), MEDIAN]
            overall[held] = nearby.figures[rows[:, -1], MEDIAN]
        scored = ~np.isnan(overall)
        return cls._choose(cells[scored], local[scored], overall[scored])

    @classmethod
    def _choose(cls, truth: Cells, local: Array, overall: Array) -> Self:
        better = clearly_better(np.abs(local - truth.values), np.abs(overall - truth.values))
        chosen = local if better else overall
        errors = [np.abs(each - truth.values).mean() for each in (chosen, overall) if len(truth)]
        return cls(better, margins(np.log(truth.latest / chosen)), np.array(errors))

    def predict(self, nearby: Nearby, caller: CallerRow, services: Array) -> Array:
        rows = nearby.rows(caller.groups, services)
        return nearby.figures[closest(rows) if self.local else rows[:, -1], MEDIAN].astype(float)
