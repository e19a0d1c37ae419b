"""For a caller with no measurements, the trees read those of their closest neighbours."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.services.engine.data import UNKNOWN, MetricData
from recommender.services.engine.grouping import find, ranks, row_starts
from recommender.services.engine.nearby import LEVELS
from recsite.ml.bundles import Array, ArrayBundle

_LEVELS = LEVELS[:-1]
_PER_GROUP = 3


@dataclass(frozen=True)
class StandIns(ArrayBundle):
    codes: Array  # sorted; a group's code is repeated for each of its stand-ins
    callers: Array
    starts: Array
    services: Array
    logs: Array

    @classmethod
    def build(cls, data: MetricData) -> Self:
        """Those who have measured most stand in for each of their groups."""
        counts = np.bincount(data.cells.callers, minlength=len(data.callers))
        groups = data.callers.groups[:, _LEVELS]
        known = (groups != UNKNOWN) & (counts > 0)[:, None]
        codes, callers = groups[known], np.nonzero(known)[0]
        order = np.lexsort((-counts[callers], codes))
        order = order[ranks(codes[order]) < _PER_GROUP]
        cells = data.cells[np.isin(data.cells.callers, callers[order])]
        starts, logs = row_starts(cells.callers, len(counts)), np.log(cells.values)
        return cls(codes[order], callers[order], starts, cells.services, logs.astype(np.float32))

    def exist_for(self, groups: Array) -> bool:
        return bool(find(self.codes, groups[_LEVELS]).max() >= 0)

    def cells(self, groups: Array) -> tuple[Array, Array]:
        """The services and log values of the stand-ins of the closest group that has any."""
        rows = find(self.codes, groups[_LEVELS])
        cells = [np.empty(0, int)]
        for first in rows[rows >= 0][:1]:
            last = self.codes.searchsorted(self.codes[first], side="right")
            cells += [np.arange(*self.starts[at : at + 2]) for at in self.callers[first:last]]
        chosen = np.concatenate(cells)
        return self.services[chosen], self.logs[chosen]
