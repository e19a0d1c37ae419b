"""What each group of callers has seen of each service, and the medians that thin data allows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.services.engine.data import (
    AS,
    COUNTRY,
    EVERYBODY,
    NETWORK,
    REGION,
    SUBNET,
    UNKNOWN,
    CallerRow,
    Cells,
    MetricData,
    Places,
)
from recommender.services.engine.grouping import find, group, pair_keys, position_in
from recommender.services.engine.validation import clearly_better, margins
from recsite.ml.bundles import Array, ArrayBundle
from recsite.ml.kernels import kernel, step

LEVELS = np.array([SUBNET, NETWORK, REGION, AS, COUNTRY, EVERYBODY])
MEDIAN, LOWEST, HIGHEST, COUNT = range(4)
_FOLDS = 20
_VALIDATION_CELLS = 5_000


def level_keys(groups: Array, services: Array) -> Array:
    """A key for each service and level, negative where the caller's group is unknown."""
    return pair_keys(services[:, None], groups[..., LEVELS])


@step
def row_of(keys: Array, starts: Array, service: int, code: int) -> int:
    """Of a service and group in a table of `by_level`, or -1. `starts` are its `service_starts`."""
    if code == UNKNOWN or service + 1 >= len(starts):
        return -1
    return position_in(keys, np.int64(service) << 32 | code, starts[service], starts[service + 1])


@step
def closest_row(keys: Array, starts: Array, service: int, codes: Array) -> int:
    for code in codes:
        row = row_of(keys, starts, service, code)
        if row >= 0:
            return row
    return -1


@kernel
def _closest_rows(keys: Array, starts: Array, services: Array, codes: Array, rows: Array) -> None:
    for at in range(len(services)):
        rows[at] = closest_row(keys, starts, services[at], codes)


def service_starts(keys: Array, service_count: int) -> Array:
    return keys.searchsorted(np.arange(service_count + 1) << 32)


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
    starts: Array
    figures: Array  # (keys + 1, 4). The last row is NaN, for the keys that are not found

    @classmethod
    def build(cls, data: MetricData) -> Self:
        cells = data.cells

        def summarise(rows: Array, keys: Array) -> tuple[Array, Array]:
            groups = group(keys, cells.values[rows], cells.weights[rows])
            figures = groups.medians, groups.lowest, groups.highest, groups.counts
            return groups.keys, np.stack(figures, axis=1, dtype=np.float32)

        keys, figures = by_level(data.callers, cells.callers, cells.services, summarise)
        starts = service_starts(keys, len(data.services))
        return cls(keys, starts, np.vstack([figures, np.full(4, np.nan)], dtype=np.float32))

    def rows(self, groups: Array, services: Array) -> Array:
        """(services, levels) rows of `figures`, for one caller's groups or a caller per service."""
        return find(self.keys, level_keys(groups, services))

    def seen_from(self, groups: Array, services: Array, furthest: int) -> Array:
        """Whether each service was measured in the group at this level, or in a closer one."""
        return self.closest_rows(groups[SUBNET : furthest + 1], services) >= 0

    def closest_rows(self, codes: Array, services: Array) -> Array:
        """For each service, the row of the first of these groups that has measured it, or -1."""
        rows = np.empty(len(services), np.int64)
        _closest_rows(self.keys, self.starts, np.asarray(services, int), codes.astype(int), rows)
        return rows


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
        codes = caller.groups[LEVELS if self.local else LEVELS[-1:]]
        return nearby.figures[nearby.closest_rows(codes, services), MEDIAN].astype(float)
