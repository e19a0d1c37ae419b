"""The regions of the current model, as people read them, and their names."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recommender.services.constants import METRICS
from recommender.services.engine.data import COUNTRY, UNKNOWN
from recommender.services.engine.grouping import find, pair_keys, row_starts
from recommender.services.engine.nearby import HIGHEST, LOWEST
from recommender.services.engine.regionknn.regions import starting_groups
from recommender.services.operations import region_names
from recommender.services.serving.predictor import Predictor


class Description(NamedTuple):
    region: int  # from 1. Each build numbers them afresh
    name: str
    label: str  # the name, or else the country and the largest starting group
    members: list[str]
    starting_groups: list[str]
    latitude: float | None
    longitude: float | None
    sensitivity: float
    sensitive: bool
    sensitive_services: list[str]


class Centre(NamedTuple):
    """One region's figure for one service."""

    region: int
    value: float
    sensitive: bool


class Atlas:
    """The regions of one metric: by default, of the first that has measurements."""

    def __init__(self, predictor: Predictor, metric: str | None = None) -> None:
        self.predictor, trained = predictor, predictor.trained
        self.metrics = list(filter(trained.model, METRICS))
        self.metric = metric or next(iter(self.metrics), METRICS[0])
        self.model = trained.model(self.metric)

    def __len__(self) -> int:
        return len(self.model.regionknn.regions) if self.model else 0

    def describe(self, number: int) -> Description | None:
        """None if there is no such region, or all of its members have been erased."""
        if not self.model or not 1 <= number <= len(self):
            return None
        method, entities = self.model.regionknn, self.predictor.dataset.callers
        everyone = self._by_region[self._starts[number - 1] : self._starts[number]]
        if not (members := list(filter(self.predictor.still_has, everyone.tolist()))):
            return None
        ids, groups = [entities.ids[member] for member in members], entities.places.groups[members]
        starts = Counter(starting_groups(groups, method.regions.prefix).tolist())
        labels = [entities.label(code) for code, _ in starts.most_common()]
        countries = Counter(code for code in groups[:, COUNTRY].tolist() if code != UNKNOWN)
        country = [entities.label(code) for code, _ in countries.most_common(1)]
        name = self._names.get(number - 1, "")
        cells = method.cells_of(number - 1)
        sensitive = method.regions.centres.services(cells[method.regions.centres.sensitive[cells]])
        sensitivity = float(self._sensitivities[number - 1])
        return Description(
            number,
            name,
            name or " ".join(dict.fromkeys([*country, labels[0]])),
            ids,
            labels,
            *_middle(entities.places.positions[members, :2]),
            sensitivity,
            sensitivity > method.settings.lam,
            list(filter(None, map(self._service_id, sensitive.tolist()))),
        )

    def every(self, after: int = 0) -> Iterator[Description]:
        return filter(None, map(self.describe, range(after + 1, len(self) + 1)))

    def by_size(self) -> list[int]:
        """The regions' numbers, from the one with most members."""
        return (np.argsort(-np.diff(self._starts), kind="stable") + 1).tolist() if self else []

    def region_of(self, caller: str) -> Description | None:
        profile = self.predictor.caller(caller)
        if not self.model or profile is None:
            return None
        return self.describe(int(self.model.regionknn.regions.of(profile.groups)) + 1)

    def centres(self, service: str) -> list[Centre]:
        """By rising value."""
        index = self.predictor.services.indices.get(service)
        if not self.model or index is None or index >= len(self.predictor.dataset.services):
            return []
        centres = self.model.regionknn.regions.centres
        cells = slice(*centres.starts[index : index + 2])
        columns = centres.regions[cells] + 1, centres.values[cells], centres.sensitive[cells]
        return list(map(Centre, *(column.tolist() for column in columns), strict=True))

    def spread(self, service: str) -> dict[int, tuple[float, float]]:
        """By region, the lowest and the highest of its members' values."""
        if not self.model or not (centres := self.centres(service)):
            return {}
        codes = np.array(
            [self.model.regionknn.regions.first_code + each.region - 1 for each in centres]
        )
        keys = pair_keys(np.array(self.predictor.services.indices[service]), codes)
        nearby = self.model.simple.nearby
        figures = nearby.figures[find(nearby.keys, keys)]
        extremes = figures[:, [LOWEST, HIGHEST]].tolist()
        return {
            each.region: (low, high) for each, (low, high) in zip(centres, extremes, strict=True)
        }

    def most_measured(self, count: int, category: str | None) -> list[str]:
        """The services that most regions have a figure for."""
        if not self.model:
            return []
        index, regions = (
            self.predictor.services,
            np.diff(self.model.regionknn.regions.centres.starts),
        )
        wanted = index.measured(self.metric).candidates(category, by_distance=False)
        services = wanted.learned[np.argsort(-regions[wanted.learned], kind="stable")].tolist()
        return [index.ids[each] for each in services if each in wanted.members][:count]

    @cached_property
    def _numbers(self) -> np.ndarray:
        assert self.model
        return self.model.regionknn.regions.of(self.predictor.dataset.callers.places.groups)

    @cached_property
    def _names(self) -> dict[int, str]:
        return region_names.by_region(self.predictor.dataset.callers, self._numbers)

    @cached_property
    def _by_region(self) -> np.ndarray:
        return np.argsort(self._numbers, kind="stable")

    @cached_property
    def _starts(self) -> np.ndarray:
        return row_starts(self._numbers[self._by_region], len(self))

    @cached_property
    def _sensitivities(self) -> np.ndarray:
        assert self.model
        return self.model.regionknn.regions.sensitivities()

    def _service_id(self, service: int) -> str | None:
        index = self.predictor.services
        return index.ids[service] if index.indices.get(index.ids[service]) == service else None


def rename(region: Description, name: str) -> None:
    """An empty name removes it."""
    region_names.rename(region.members, region.name, name)


def _middle(coordinates: np.ndarray) -> tuple[float | None, float | None]:
    """The member nearest to the median, since a mean may lie in the sea."""
    known = coordinates[~np.isnan(coordinates[:, 0])]
    if not len(known):
        return None, None
    latitude, longitude = known[np.abs(known - np.median(known, axis=0)).sum(axis=1).argmin()]
    return round(float(latitude), 4), round(float(longitude), 4)
