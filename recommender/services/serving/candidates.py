"""What there is to go on for each service: its measurements, its position, or a peer."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from recsite.ml.bundles import Array

CATEGORY, HOST, PROVIDER = range(3)


class Catalogue(Protocol):
    indices: dict[str, int]
    attributes: list[list[str]]
    positions: list[list[float] | None]

    def categories(self) -> Mapping[str, list[int]]: ...

    def points(self, services: list[int]) -> Array: ...


class Proxy(NamedTuple):
    """A measured service that stands for one that nobody has measured."""

    service: int
    basis: str
    widening: Array  # factors for prediction, low and high, from how far its peers differ


class Candidates(NamedTuple):
    """Arrays of services rise."""

    members: set[int]
    learned: Array  # the members and proxies that the snapshot's model can score
    fresh: Array  # those that were measured only since
    located: Array  # those of which only the position is known
    points: Array  # of the located
    proxies: dict[int, Proxy]  # by the member that it stands for
    followers: dict[int, list[int]]  # by proxy


class Measured:
    """For one metric. `medians` are by service, and NaN where nobody has measured it."""

    def __init__(self, catalogue: Catalogue, sign: int, medians: Array, learned: Array) -> None:
        self.catalogue, self.sign, self.medians, self.learned = catalogue, sign, medians, learned
        self._candidates: dict[tuple[str | None, bool], Candidates] = {}

    def candidates(self, category: str | None, by_distance: bool) -> Candidates:
        if (category, by_distance) not in self._candidates:
            every, categories = self.catalogue.indices.values(), self.catalogue.categories()
            members = every if category is None else categories.get(category, [])
            self._candidates[category, by_distance] = self.sort_out(set(members), by_distance)
        return self._candidates[category, by_distance]

    def sort_out(self, members: set[int], by_distance: bool) -> Candidates:
        """`by_distance` says that the caller has a position."""
        services, positions = np.array(sorted(members), int), self.catalogue.positions
        is_unmeasured = np.isnan(self.medians[services])
        located, proxies, followers = [], {}, defaultdict(list)
        for service in services[is_unmeasured].tolist():
            proxy, position = self._proxies.get(service), positions[service]
            # A peer somewhere else says less than the distance does.
            if by_distance and position and not (proxy and positions[proxy.service] == position):
                located.append(service)
            elif proxy:
                proxies[service] = proxy
                followers[proxy.service].append(service)
        scored = np.union1d(services[~is_unmeasured], np.array(list(followers), int))
        return Candidates(
            members,
            scored[self.learned[scored]],
            scored[~self.learned[scored]],
            np.array(located, int),
            self.catalogue.points(located),
            proxies,
            dict(followers),
        )

    @cached_property
    def _proxies(self) -> dict[int, Proxy]:
        """The middle one of a service's measured peers, so it cannot beat the best of them."""
        services, missing = self.catalogue.indices.values(), np.isnan(self.medians).tolist()
        proxies: dict[int, Proxy] = {}
        for attribute, basis in ((PROVIDER, "provider"), (HOST, "host")):
            names = {each: self.catalogue.attributes[each][attribute] for each in services}
            wanting = {each: name for each, name in names.items() if name and missing[each]}
            peers: dict[str, list[int]] = {name: [] for name in wanting.values()}
            for service, name in names.items():
                if name in peers and not missing[service]:
                    peers[name].append(service)
            chosen = {name: self._middle(some, basis) for name, some in peers.items() if some}
            proxies |= {each: chosen[name] for each, name in wanting.items() if name in chosen}
        return proxies

    def _middle(self, peers: list[int], basis: str) -> Proxy:
        medians = self.medians[peers]
        middle = np.argsort(self.sign * medians, kind="stable")[len(peers) // 2]
        widening = np.array([medians[middle], medians.min(), medians.max()]) / medians[middle]
        return Proxy(peers[middle], basis, widening)
