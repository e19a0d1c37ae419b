"""What every method learns from, and what it is asked about. Callers and services are indices."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from recommender.services.engine.grouping import runs
from recsite.ml.bundles import Array, ArrayBundle, Columns

# The columns of `Places.groups` for a caller, from the closest neighbours to the furthest.
SELF, SUBNET, NETWORK, REGION, AS, COUNTRY, BLOCK, EVERYBODY = range(8)
# A service has the same columns, but for these.
HOST, PROVIDER = NETWORK, REGION

UNKNOWN = -1


@dataclass(frozen=True)
class Places(Columns):
    """Where the callers are, or the services."""

    groups: Array  # (n, 8) int32: a code that no other column uses, or UNKNOWN
    # (n, 3) float32, or NaN: latitude, longitude, and by how many km a country's may be off
    positions: Array


@dataclass(frozen=True)
class CallerRow(ArrayBundle):
    """One caller: a row of `Places`, and what they have measured."""

    groups: Array
    position: Array
    services: Array  # int32
    values: Array


@dataclass(frozen=True)
class Cells(Columns):
    """One metric's caller-by-service matrix: the cells that have a value, sorted by caller."""

    callers: Array  # int32
    services: Array  # int32
    values: Array  # positive
    weights: Array  # at most 1, and less for a cell older than the service's others
    latest: Array  # the newest single call, which is what an interval has to cover

    @classmethod
    def of(cls, callers: Array, services: Array, values: Array) -> Self:
        """Cells that were each measured once, at the same time."""
        order = np.lexsort((services, callers))
        values = values[order].astype(float)
        callers, services = callers[order].astype(np.int32), services[order].astype(np.int32)
        return cls(callers, services, values, np.ones(len(order)), values)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def by_caller(self) -> Iterator[tuple[int, slice]]:
        for start, count in zip(*runs(self.callers), strict=True):
            yield int(self.callers[start]), slice(start, start + count)


@dataclass(frozen=True)
class MetricData:
    cells: Cells
    callers: Places
    services: Places
    sign: int = 1  # a value times this is a cost: -1 where more is better

    def equals(self, other: MetricData) -> bool:
        return (
            self.cells.equals(other.cells)
            and self.callers.equals(other.callers)
            and self.services.equals(other.services)
        )

    def keeping(self, rows: Array) -> MetricData:
        return replace(self, cells=self.cells[rows])

    def sample(self, most_cells: int, random: np.random.Generator) -> MetricData:
        """About `most_cells` cells at most, of whole callers."""
        chosen = random.random(len(self.callers)) * len(self.cells) < most_cells
        chosen[self.cells.callers[:1]] = True
        return self.keeping(chosen[self.cells.callers])

    def row(self, caller: int) -> CallerRow:
        own = slice(*self.cells.callers.searchsorted(np.array([caller, caller + 1], np.int32)))
        return CallerRow(
            self.callers.groups[caller],
            self.callers.positions[caller],
            self.cells.services[own],
            self.cells.values[own],
        )


class Method(Protocol):
    def predict(self, caller: CallerRow, services: Array) -> Array:
        """A value for each service, or NaN where the method has nothing to go on."""


def predict_cells(method: Method, known: MetricData, wanted: Cells) -> Array:
    predictions = np.empty(len(wanted))
    for caller, rows in wanted.by_caller():
        predictions[rows] = method.predict(known.row(caller), wanted.services[rows])
    return predictions
