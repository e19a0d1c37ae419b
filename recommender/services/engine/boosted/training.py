"""Trains the boosted method. A row's features never come from a model that has seen the row."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recommender.services.engine.boosted.features import Evidence
from recommender.services.engine.boosted.gibbs import fit_factors
from recommender.services.engine.boosted.method import Boosted, BoostedTrees
from recommender.services.engine.boosted.trees import TreeEnsemble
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
from recommender.services.engine.simple import SimpleMethods
from recommender.services.engine.validation import TAIL, clearly_better, hold_out
from recsite.ml.bundles import Array

LEAST_CELLS = 300
_MOST_ROWS = 120_000
_MOST_QUESTIONS = 12_000
_FOLDS, _COLD_FOLDS = 8, 5
_FOLD_DRAWS, _FINAL_DRAWS = 25, 80
_MOST_REVEALED = 32
STEPS = _FOLDS + _COLD_FOLDS + 3

Question = tuple[CallerRow, Cells]
Fold = tuple[MetricData, list[Question]]


class Examples(NamedTuple):
    features: Array
    medians: Array
    simple: Array  # the answer without trees
    callers: Array
    values: Array
    latest: Array
    weights: Array


def fit_boosted(
    data: MetricData, regions: Regions, simple: SimpleMethods, step: Callable[[], None]
) -> Boosted | None:
    """None if the data is too thin to beat `simple`. `data` has been placed in `regions`."""
    if len(data.cells) < LEAST_CELLS:
        return None
    random = np.random.default_rng(0)
    counts = np.bincount(data.cells.callers)
    least_for_warm = int(np.clip(np.median(counts[counts > 0]) // 4, 1, _MOST_REVEALED))

    examples = _examples(_warm_folds(data, random), simple, step)
    held = hold_out(len(examples.values), random)
    warm = _grow(examples, held, max_iter=320, max_leaf_nodes=56, min_samples_leaf=30)
    step()

    examples = _examples(_cold_folds(data, regions, least_for_warm, random), simple, step)
    held = np.isin(examples.callers, random.permutation(np.unique(examples.callers))[::4])
    cold = _grow(examples, held, max_iter=120, max_leaf_nodes=24, min_samples_leaf=30)
    step()

    if warm is None and cold is None:
        return None
    return Boosted(gather_evidence(data), warm, cold, least_for_warm)


def gather_evidence(data: MetricData, draws: int = _FINAL_DRAWS, seed: int = 0) -> Evidence:
    return Evidence.build(data, *fit_factors(data, draws, seed))


def _warm_folds(data: MetricData, random: np.random.Generator) -> Iterator[Fold]:
    """Callers are asked about some of their cells, and keep the rest."""
    folds = random.permutation(len(data.cells)) % _FOLDS
    for fold in range(_FOLDS):
        known = data.keeping(folds != fold)
        truth = data.keeping(folds == fold).sample(_MOST_ROWS, random).cells
        yield known, [(known.row(caller), truth[rows]) for caller, rows in truth.by_caller()]


def _cold_folds(
    data: MetricData, regions: Regions, most_revealed: int, random: np.random.Generator
) -> Iterator[Fold]:
    """Whole callers are left out, and ask with a few of their cells or none."""
    active = np.unique(data.cells.callers)
    starts = starting_groups(data.callers.groups, regions.prefix)
    folds = np.zeros(len(data.callers), int)
    folds[active] = random.permutation(len(active)) % _COLD_FOLDS
    for fold in range(_COLD_FOLDS):
        held = folds[data.cells.callers] == fold
        # A real newcomer has a region only if someone else brought their prefix into one.
        groups = data.callers.groups.copy()
        groups[~np.isin(starts, starts[data.cells.callers[~held]]), REGION] = UNKNOWN
        known = replace(data.keeping(~held), callers=Places(groups, data.callers.positions))
        truth = data.keeping(held).sample(_MOST_ROWS, random).cells
        questions = []
        for caller, rows in truth.by_caller():
            own = truth[rows][random.permutation(rows.stop - rows.start)]
            for asked in np.array_split(np.arange(len(own)), min(len(own), 2 + len(own) // 40)):
                count = int(most_revealed ** random.random()) if random.random() < 0.4 else 0
                revealed = own[random.permutation(np.delete(np.arange(len(own)), asked))[:count]]
                profile = _blurred(known.row(caller), random)
                profile = replace(profile, services=revealed.services, values=revealed.values)
                questions.append((profile, own[asked]))
        yield known, questions


def _blurred(caller: CallerRow, random: np.random.Generator) -> CallerRow:
    """Now and then, the caller as a question would give them: by address, AS or country alone."""
    if random.random() > 0.25:
        return caller
    kept = [[SUBNET, NETWORK, REGION], [AS], [COUNTRY], []][random.integers(4)] + [EVERYBODY]
    groups = np.full_like(caller.groups, UNKNOWN)
    groups[kept] = caller.groups[kept]
    return replace(caller, groups=groups, position=np.full(3, np.nan, np.float32))


def _examples(folds: Iterator[Fold], simple: SimpleMethods, step: Callable[[], None]) -> Examples:
    parts: list[Examples] = []
    rows = 0
    for seed, (known, questions) in enumerate(folds, start=1):
        if len(known.cells) and questions:
            evidence, rivals = gather_evidence(known, _FOLD_DRAWS, seed), simple.refit(known)
            nearby = rivals.nearby
            for caller, truth in questions[:_MOST_QUESTIONS]:
                features = evidence.features(nearby, evidence.viewpoint(caller), truth.services)
                medians = rivals.medians.predict(nearby, caller, truth.services)
                without = rivals.scorer(caller).estimates(truth.services)[:, 0]
                answers = truth.callers, truth.values, truth.latest, truth.weights
                parts.append(Examples(features, medians, without, *answers))
                rows += len(truth)
        step()
        if rows >= _MOST_ROWS or len(parts) >= _MOST_QUESTIONS:
            break
    if not parts:
        return Examples(*np.empty((7, 0)))
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    # The trees are never asked about a service that nobody has measured.
    return Examples(*(column[~np.isnan(columns[1])] for column in columns))


def _grow(examples: Examples, held: Array, **size: int) -> BoostedTrees | None:
    if min(held.sum(), (~held).sum()) < 40:
        return None
    from recommender.services.engine.boosted.growing import Binned, grow

    features, bases = examples.features, examples.features[:, 0]
    logs, latest = np.log(examples.values), np.log(examples.latest) - bases
    # Error is counted in seconds, not in ratios, so the slow cells deserve more care.
    weights = examples.weights * np.exp((bases - bases.mean()) / 4)
    binned = Binned.of(features)

    def tail(share: float) -> TreeEnsemble:
        rows = np.flatnonzero(~held)[:: 1 + len(held) // 60_000]
        size = {"max_iter": 50, "max_leaf_nodes": 16, "min_samples_leaf": 100}
        trees = grow(binned, latest, weights, rows, held, share, learning_rate=0.2, **size)
        # Conformal: shifted until just this share of the held-out calls is below.
        misses = latest[held] - trees.predict(features[held])
        return replace(trees, start=trees.start + np.quantile(misses, share, method="weibull"))

    median = grow(binned, logs - bases, weights, ~held, held, 0.5, learning_rate=0.09, **size)
    log_range, truth = np.array([logs.min(), logs.max()]), examples.values[held]
    predictions = np.exp((bases[held] + median.predict(features[held])).clip(*log_range))
    errors = np.abs([predictions, examples.medians[held]] - truth)
    if not clearly_better(errors[0], np.abs(examples.simple[held] - truth)):
        return None
    return BoostedTrees(median, tail(TAIL), tail(1 - TAIL), log_range, errors.mean(axis=1))
