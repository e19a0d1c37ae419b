"""Callers and services by id, and the codes that the engine knows their groups by."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

import numpy as np

from recommender.services.engine.data import (
    AS,
    COUNTRY,
    NETWORK,
    SELF,
    SUBNET,
    UNKNOWN,
    Places,
)
from recommender.services.serving.countries import Countries, Position, world
from recommender.services.serving.locations import Location
from recsite.ml.bundles import Array, ArrayBundle

NOWHERE = Position(np.nan, np.nan, np.nan)
# Clients this near each other share a route. Mirrors within 5 ms, or 500 km, share traffic anyway.
CELL_DEGREES = 3


class CallerRecord(NamedTuple):
    """`key` is never reused, so it tells a caller from a deleted one of the same id."""

    key: int
    id: str
    location: Location = Location()


class ServiceRecord(NamedTuple):
    key: int
    id: str
    location: Location = Location()
    url: str = ""
    provider: str = ""
    category: str = ""

    @property
    def attributes(self) -> list[str]:
        """Its category, host and provider, as they are compared."""
        try:
            host = urlsplit(self.url or self.id).hostname or ""
        except ValueError:
            host = ""
        return [self.category.casefold(), host, self.provider.casefold()]


def _labels(location: Location, attributes: Sequence[str] = ()) -> list[str]:
    """A name for each column of groups after SELF, or "" where it is unknown."""
    subnet, network, block = location.prefixes()
    region = ""
    if attributes:
        network, region = (
            attributes[1] and f"host {attributes[1]}",
            attributes[2] and f"provider {attributes[2]}",
        )
    asn = "" if location.asn is None else f"AS{location.asn}"
    return [subnet, network, region, asn, location.country and f"in {location.country}", block, "*"]


def _position(location: Location, countries: Countries | None) -> Position:
    if location.latitude is not None and location.longitude is not None:
        return Position(location.latitude, location.longitude, 0)
    if not location.country:
        return NOWHERE
    return (countries or world()).positions.get(location.country, NOWHERE)


def _packed(value: Any) -> Array:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


@dataclass(frozen=True)
class EntityIndex(ArrayBundle):
    """Text is kept as JSON, and decoded when it is first needed."""

    keys: Array  # rising
    places: Places
    packed_ids: Array
    packed_labels: Array  # a group's code is its position here, after one code for each member
    packed_attributes: Array
    examples: Array  # by code, the first member of the group
    countries: Countries | None  # None on an empty site

    @classmethod
    def build(
        cls, records: Sequence[CallerRecord | ServiceRecord], countries: Countries | None
    ) -> Self:
        attributes = [getattr(record, "attributes", ()) for record in records]
        codes = {"": UNKNOWN}
        groups = np.empty((len(records), 8), np.int32)
        for index, record in enumerate(records):
            groups[index] = (
                index,
                *(
                    codes.setdefault(label, len(records) + len(codes) - 1)
                    for label in _labels(record.location, attributes[index])
                ),
            )
        positions = [_position(record.location, countries) for record in records]
        present, first = np.unique(groups, return_index=True)
        return cls(
            np.array([record.key for record in records], np.int64),
            Places(groups, np.array(positions, np.float32).reshape(-1, 3)),
            _packed([record.id for record in records]),
            _packed(list(codes)[1:]),
            _packed(attributes if any(attributes) else []),
            first[present != UNKNOWN] // 8,
            countries,
        )

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def ids(self) -> list[str]:
        return json.loads(self.packed_ids.tobytes())

    @cached_property
    def indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.ids)}

    @cached_property
    def labels(self) -> list[str]:
        return json.loads(self.packed_labels.tobytes())

    @cached_property
    def codes(self) -> dict[str, int]:
        return {label: code for code, label in enumerate(self.labels, start=len(self))}

    def attributes(self) -> list[list[str]]:
        return json.loads(self.packed_attributes.tobytes())

    def label(self, code: int) -> str:
        """A group in words: a prefix, an AS, a country or one member's id."""
        if code < len(self):
            return self.ids[code]
        return self.labels[code - len(self)].removeprefix("in ")

    def position(self, location: Location) -> Array:
        """Its coordinates, or else its country's."""
        return np.array(_position(location, self.countries), np.float32)

    def knows_network(self, location: Location) -> bool:
        return location.prefixes()[1] in self.codes

    def generalised(self, location: Location) -> Location:
        """Without what tells us nothing, so that one answer serves many clients."""
        subnet, network, _ = location.prefixes()
        ip = subnet.partition("/")[0] if network in self.codes else ""
        asn = location.asn if f"AS{location.asn}" in self.codes else None
        latitude, longitude = (
            each and CELL_DEGREES * round(each / CELL_DEGREES) for each in location[3:]
        )
        return Location(ip, asn, location.country, latitude, longitude)

    def place(self, location: Location, index: int = UNKNOWN) -> tuple[Array, Array]:
        """A caller's groups and position. A bare address borrows the rest from a neighbour."""
        codes = [self.codes.get(label, UNKNOWN) for label in _labels(location)]
        groups = np.array([index, *codes], np.int32)
        position = self.position(location)
        closest = groups[SUBNET] if groups[SUBNET] != UNKNOWN else groups[NETWORK]
        if closest != UNKNOWN and groups[SELF] == UNKNOWN and location == Location(location.ip):
            neighbour = self.examples[closest]
            groups[[AS, COUNTRY]] = self.places.groups[neighbour, [AS, COUNTRY]]
            position = self.places.positions[neighbour]
        return groups, position
