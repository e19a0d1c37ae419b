"""The questions that the trees learn from. No fold's model has seen the cells that it is asked."""

from collections.abc import Iterator
from dataclasses import replace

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
from recommender.services.engine.regionknn.regions import Regions, starting_groups

WARM_FOLDS, COLD_FOLDS = 6, 4
MOST_ROWS = 120_000

Question = tuple[CallerRow, Cells]
# What is known, and the questions of one caller after another, in no order.
Fold = tuple[MetricData, list[Question]]


def warm_folds(data: MetricData, random: np.random.Generator) -> Iterator[Fold]:
    """Callers are asked about some of their cells, and keep the rest."""
    folds = random.permutation(len(data.cells)) % WARM_FOLDS
    for fold in range(WARM_FOLDS):
        known = data.keeping(folds != fold)
        asked = _by_caller(data, folds == fold, known, random)
        yield known, [(known.row(caller), cells) for caller, cells in asked]


def cold_folds(
    data: MetricData, regions: Regions, most_revealed: int, random: np.random.Generator
) -> Iterator[Fold]:
    """Whole callers are left out, and ask with a few of their cells or none."""
    active = np.unique(data.cells.callers)
    starts = starting_groups(data.callers.groups, regions.prefix)
    folds = np.zeros(len(data.callers), int)
    folds[active] = random.permutation(len(active)) % COLD_FOLDS
    for fold in range(COLD_FOLDS):
        held = folds[data.cells.callers] == fold
        # A real newcomer has a region only if someone else brought their prefix into one.
        groups = data.callers.groups.copy()
        groups[~np.isin(starts, starts[data.cells.callers[~held]]), REGION] = UNKNOWN
        known = replace(data.keeping(~held), callers=Places(groups, data.callers.positions))
        questions = []
        for caller, cells in _by_caller(data, held, known, random):
            own = cells[random.permutation(len(cells))]
            for asked in np.array_split(np.arange(len(own)), min(len(own), 2 + len(own) // 60)):
                count = int(most_revealed ** random.random()) if random.random() < 0.4 else 0
                revealed = own[random.permutation(np.delete(np.arange(len(own)), asked))[:count]]
                profile = _blurred(known.row(caller), random)
                profile = replace(profile, services=revealed.services, values=revealed.values)
                questions.append((profile, own[asked]))
        yield known, questions


def _by_caller(
    data: MetricData, held: np.ndarray, known: MetricData, random: np.random.Generator
) -> list[tuple[int, Cells]]:
    # The trees are never asked about a service that nobody has measured.
    held = held & np.isin(data.cells.services, known.cells.services)
    truth = data.keeping(held).sample(MOST_ROWS, random).cells
    callers = list(truth.by_caller())
    return [(callers[at][0], truth[callers[at][1]]) for at in random.permutation(len(callers))]


def _blurred(caller: CallerRow, random: np.random.Generator) -> CallerRow:
    """Now and then, the caller as a question would give them: by address, AS or country alone."""
    if random.random() > 0.25:
        return caller
    kept = [[SUBNET, NETWORK, REGION], [AS], [COUNTRY], []][random.integers(4)] + [EVERYBODY]
    groups = np.full_like(caller.groups, UNKNOWN)
    groups[kept] = caller.groups[kept]
    return replace(caller, groups=groups, position=np.full(3, np.nan, np.float32))
