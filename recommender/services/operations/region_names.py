"""Regions are redrawn at each build, so a name is given to callers, and follows most of them."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
from django.db.models import Max

from recommender.services.constants import METRICS, SERVICES
from recommender.services.engine.data import UNKNOWN
from recommender.services.engine.regionknn.regions import starting_groups
from recommender.services.models import Caller, Region
from recommender.services.serving.entity_index import EntityIndex
from recommender.services.serving.trained import TrainedModel
from recsite.core import db
from recsite.core.snapshots import changes

ROWS_PER_QUERY = 10_000


class Naming(NamedTuple):
    number: int
    name: str


def by_region(callers: EntityIndex, regions: np.ndarray) -> dict[int, str]:
    """`regions` has each caller's."""
    return {region: naming.name for region, naming in _winners(_named(callers), regions).items()}


def rename(members: Collection[str], old: str, new: str) -> None:
    """An empty name removes the region's."""
    given, ids = db.text_rows(members)
    keys = f"SELECT c.id FROM {given} JOIN services_caller c ON public_id = value"
    theirs = f"SELECT naming FROM services_region WHERE name = %s AND member_id IN ({keys})"
    with changes.writing(SERVICES):
        naming = Naming(Region.objects.aggregate(last=Max("naming", default=0))["last"] + 1, new)
        # Those who have left must not take the old name elsewhere.
        db.execute(
            f"DELETE FROM services_region WHERE naming IN ({theirs}) OR member_id IN ({keys})",
            [old, ids, ids],
        )
        if new:
            _give({key: naming for (key,) in db.fetch(keys, [ids])})


def extend_to_neighbours(trained: TrainedModel) -> None:
    """Name the callers who have joined a named one, so that a name outlives its first members."""
    callers, model = trained.dataset.callers, next(filter(None, map(trained.model, METRICS)), None)
    if not model or not (named := _named(callers)):
        return
    # A starting group is steadier than a region, which one build may merge with another.
    regions, groups = model.regionknn.regions, callers.places.groups
    numbers, starts = regions.of(groups), starting_groups(groups, regions.prefix).tolist()
    winners = _winners(named, numbers)
    names = {starts[at]: name for at, name in named.items() if winners.get(numbers[at]) == name}
    joined = {
        int(callers.keys[at]): names[start]
        for at, start in enumerate(starts)
        if start in names and at not in named
    }
    if joined:
        with changes.writing(SERVICES):
            _give({key: joined[key] for key in Caller.objects.only("pk").in_bulk(joined)})


def _named(callers: EntityIndex) -> dict[int, Naming]:
    rows = Region.objects.values_list("member_id", "naming", "name")
    namings = {key: Naming(number, name) for key, number, name in rows}
    members = np.flatnonzero(np.isin(callers.keys, list(namings)))
    return {at: namings[callers.keys[at]] for at in members.tolist()}


def _winners(named: Mapping[int, Naming], regions: np.ndarray) -> dict[int, Naming]:
    """A name goes to the region that has most of its members. There, the most common one wins."""
    votes = Counter((naming, int(regions[at])) for at, naming in named.items())
    sizes = Counter(regions.tolist())
    homes: dict[Naming, int] = {}
    # Of two regions with as many, the one where they are the larger part comes first.
    for naming, region in sorted(votes, key=lambda vote: (-votes[vote], sizes[vote[1]], vote)):
        if region != UNKNOWN:
            homes.setdefault(naming, region)
    return {region: naming for naming, region in reversed(homes.items())}


def _give(namings: Mapping[int, Naming]) -> None:
    rows = [Region(member_id=key, naming=at, name=name) for key, (at, name) in namings.items()]
    Region.objects.bulk_create(rows, ROWS_PER_QUERY, ignore_conflicts=True)
