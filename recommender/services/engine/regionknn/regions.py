"""RegionKNN's offline half: callers merged into regions (Chen, Liu, Huang and Sun, ICWS 2010)."""

import heapq
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recommender.services.engine.data import (
    AS,
    BLOCK,
    COUNTRY,
    NETWORK,
    REGION,
    SELF,
    SUBNET,
    UNKNOWN,
    MetricData,
    Places,
)
from recommender.services.engine.grouping import (
    find,
    group,
    pair_keys,
    row_starts,
    runs,
    sort_order,
    split_keys,
)
from recsite.ml.bundles import Array, ArrayBundle
from recsite.ml.kernels import kernel

PREFIX_COLUMNS = {24: SUBNET, 16: NETWORK, 8: BLOCK}
# Aggregation is quadratic in starting regions, so the least measured beyond these share one.
MOST_STARTING_REGIONS = 1_500
_MAD_TO_SIGMA = 1.4826


def thresholds(services: Array, values: Array, service_count: int) -> Array:
    """For each service, the median plus three robust standard deviations."""
    limits = np.full(service_count, np.inf)
    typical = group(services, values)
    limits[typical.keys] = typical.medians
    deviations = group(services, np.abs(values - limits[services]))
    limits[typical.keys] += 3 * _MAD_TO_SIGMA * deviations.medians
    return limits


def unusually_bad(data: MetricData) -> Array:
    """Which cells make their service sensitive to their caller's region."""
    cells = data.cells
    costs = cells.values**data.sign
    return costs > thresholds(cells.services, costs, len(data.services))[cells.services]


def starting_groups(groups: Array, prefix: int) -> Array:
    """A caller starts in their IP prefix; with no address, in their AS, their country or alone."""
    start = groups[..., SELF]
    for column in (COUNTRY, AS, PREFIX_COLUMNS[prefix]):
        start = np.where(groups[..., column] == UNKNOWN, start, groups[..., column])
    return start


@kernel
def _similarities(
    starts: Array,
    regions: Array,
    centres: Array,
    means: Array,
    sizes: Array,
    services: Array,
    values: Array,
    mean: float,
    sums: Array,
    similarities: Array,
) -> None:
    """`mean` is that of the values. `sums` and `similarities` start at zero."""
    for i in range(len(services)):
        service, ours = services[i], values[i] - mean
        for cell in range(starts[service], starts[service + 1]):
            region = regions[cell]
            if region != UNKNOWN:
                theirs = centres[cell] - means[region]
                sums[region, 0] += ours * theirs
                sums[region, 1] += ours * ours
                sums[region, 2] += theirs * theirs
                sums[region, 3] += 1
    for region in range(len(means)):
        product, our_squares, their_squares, shared = sums[region]
        # A constant vector has no correlation, whatever rounding leaves of its deviations.
        if our_squares > np.square(1e-9 * mean) and their_squares > np.square(1e-9 * means[region]):
            either = len(services) + sizes[region] - shared
            similarities[region] = product / np.sqrt(our_squares * their_squares) * shared / either


@dataclass(frozen=True)
class Centres(ArrayBundle):
    """Each region's median of each service: a sparse row per service, by rising value."""

    starts: Array
    regions: Array
    values: Array
    sensitive: Array
    means: Array  # by region, as are the sizes
    sizes: Array

    @classmethod
    def build(cls, data: MetricData, cell_regions: Array, region_count: int, bad: Array) -> Self:
        keys = pair_keys(data.cells.services, cell_regions)
        centres = group(keys, data.cells.values)
        order = np.lexsort((centres.medians, centres.keys >> 32))
        services, regions = split_keys(centres.keys[order])
        values = centres.medians[order]
        sizes = np.bincount(regions, minlength=region_count)
        means = np.bincount(regions, values, region_count) / np.maximum(sizes, 1)
        sensitive = np.isin(centres.keys[order], keys[bad])
        starts = row_starts(services, len(data.services))
        return cls(starts, regions, values, sensitive, means, sizes)

    def similarities(self, services: Array, values: Array) -> Array:
        """To each region: Pearson's correlation, times shared services / services in either."""
        arrays = self.starts, self.regions, self.values, self.means, self.sizes
        values, found = values.astype(float), np.zeros(len(self.means))
        mean, sums = values.sum() / max(len(values), 1), np.zeros((len(found), 4))
        _similarities(*arrays, services.astype(np.int32), values, mean, sums, found)
        return found

    def services(self, cells: Array) -> Array:
        return self.starts.searchsorted(cells, side="right") - 1


class _Aggregation:
    """Regions while they merge. A merged region keeps the lower number."""

    def __init__(
        self, data: MetricData, cell_regions: Array, count: int, bad: Array, lam: float
    ) -> None:
        self.lam = lam
        # Cells are numbered by service and value, so a region's medians need only sorted numbers.
        order = sort_order(data.cells.services, data.cells.values)
        self.ordered, self.bad = data.cells[order], bad[order]
        self.measured = len(np.unique(data.cells.services))
        start = Centres.build(data, cell_regions, count, bad)
        self.regions, self.values = start.regions.copy(), start.values.copy()
        self.means, self.sizes = start.means.copy(), start.sizes.copy()
        # Read-only views of the arrays that merging writes to.
        self.centres = Centres(
            start.starts,
            self.regions.view(),
            self.values.view(),
            start.sensitive,
            self.means.view(),
            self.sizes.view(),
        )
        self.services = start.services(np.arange(len(start.values)))
        self.cells = _members(cell_regions[order], count)
        self.slots = _members(start.regions, count)
        self.open = np.array([not self._is_sensitive(region) for region in range(count)])
        self.versions = [0] * count

    def run(self, mu: float) -> Array:
        """Merge the most similar pair while it exceeds mu. Returns where each region ended."""
        merged_into = np.arange(len(self.versions))
        heap = [
            pair
            for region in np.flatnonzero(self.open).tolist()
            for pair in self._pairs(region, mu, region)
        ]
        heapq.heapify(heap)
        while heap:
            _, kept, gone, *versions = heapq.heappop(heap)
            if versions == [self.versions[kept], self.versions[gone]]:
                self._merge(kept, gone)
                merged_into[merged_into == gone] = kept
                if self.open[kept]:
                    for pair in self._pairs(kept, mu, 0):
                        heapq.heappush(heap, pair)
        return merged_into

    def _pairs(self, region: int, mu: float, first: int) -> list[tuple[float, int, int, int, int]]:
        slots = self.slots[region]
        similarities = self.centres.similarities(self.services[slots], self.values[slots])
        similarities[:first] = similarities[region] = -np.inf
        pairs = []
        for other in np.flatnonzero(self.open & (similarities > mu)).tolist():
            low, high = sorted((region, other))
            pairs.append((-similarities[other], low, high, self.versions[low], self.versions[high]))
        return pairs

    def _merge(self, kept: int, gone: int) -> None:
        cells = self.cells[kept] = np.sort(np.r_[self.cells[kept], self.cells[gone]], kind="stable")
        starts, counts = runs(self.ordered.services[cells])
        middles = cells[starts + np.array([counts - 1, counts]) // 2]
        centre = self.ordered.values[middles].mean(axis=0)
        slots = np.r_[self.slots[kept], self.slots[gone]]
        self.regions[slots] = UNKNOWN
        slots = self.slots[kept] = slots[np.unique(self.services[slots], return_index=True)[1]]
        self.regions[slots], self.values[slots] = kept, centre
        self.means[kept], self.sizes[kept] = centre.mean(), len(centre)
        self.open[kept], self.open[gone] = not self._is_sensitive(kept), False
        self.versions[kept] += 1
        self.versions[gone] += 1

    def _is_sensitive(self, region: int) -> bool:
        cells = self.cells[region]
        sensitive = runs(self.ordered.services[cells[self.bad[cells]]])[0]
        return len(sensitive) / self.measured > self.lam


def _members(labels: Array, count: int) -> list[Array]:
    order = np.argsort(labels, kind="stable")
    return np.split(order, row_starts(labels[order], count)[1:-1])


@dataclass(frozen=True)
class Regions(ArrayBundle):
    prefix: int
    starting_groups: Array  # sorted codes
    numbers: Array  # the region of each starting group, and then UNKNOWN
    first_code: int  # the group code of region 0
    centres: Centres

    @classmethod
    def build(cls, data: MetricData, prefix: int, lam: float, mu: float) -> Self:
        starts = starting_groups(data.callers.groups, prefix)[data.cells.callers]
        codes, positions, counts = np.unique(starts, return_inverse=True, return_counts=True)
        numbers = np.arange(len(codes))
        spare = np.argsort(-counts, kind="stable")[MOST_STARTING_REGIONS - 1 :]
        numbers[spare] = spare[:1]
        numbers = np.unique(numbers, return_inverse=True)[1]
        bad = unusually_bad(data)
        ended = _Aggregation(data, numbers[positions], int(numbers.max()) + 1, bad, lam).run(mu)
        numbers = np.unique(ended[numbers], return_inverse=True)[1]
        centres = Centres.build(data, numbers[positions], int(numbers.max()) + 1, bad)
        first_code = int(data.callers.groups.max()) + 1
        return cls(prefix, codes, np.r_[numbers, UNKNOWN], first_code, centres)

    def __len__(self) -> int:
        return len(self.centres.means)

    def of(self, groups: Array) -> Array:
        """The region of a caller, or of each of many, or UNKNOWN."""
        return self.numbers[find(self.starting_groups, starting_groups(groups, self.prefix))]

    def placed(self, groups: Array) -> Array:
        """The groups with their region filled in."""
        regions, groups = self.of(groups), groups.copy()
        groups[..., REGION] = np.where(regions == UNKNOWN, UNKNOWN, self.first_code + regions)
        return groups

    def place_all(self, data: MetricData) -> MetricData:
        callers = Places(self.placed(data.callers.groups), data.callers.positions)
        return replace(data, callers=callers)

    def sensitivities(self) -> Array:
        """For each region, the share of measured services that are sensitive to it."""
        centres = self.centres
        measured = np.count_nonzero(np.diff(centres.starts))
        return np.bincount(centres.regions, centres.sensitive, len(self)) / measured
