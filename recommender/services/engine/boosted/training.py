"""Trains the boosted method, and keeps its trees only where they beat the simple methods."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

import numpy as np

from recommender.services.engine.boosted import folds
from recommender.services.engine.boosted.evidence import Evidence
from recommender.services.engine.boosted.gibbs import fit_factors
from recommender.services.engine.boosted.method import Boosted, BoostedTrees
from recommender.services.engine.boosted.trees import TreeEnsemble
from recommender.services.engine.data import Cells, MetricData
from recommender.services.engine.nearby import Nearby
from recommender.services.engine.regionknn.regions import Regions
from recommender.services.engine.simple import SimpleMethods
from recommender.services.engine.validation import TAIL, clearly_better
from recsite.ml.bundles import Array
lazy from recommender.services.engine.boosted.growing import Sample, grow_median, grow_quantile

LEAST_CELLS = 300
STEPS = folds.WARM_FOLDS + folds.COLD_FOLDS + 3
_MOST_QUESTIONS = 12_000
_LEAST_ROWS, _MOST_HELD_ROWS, _MOST_ROWS_FOR_TAILS = 40, 10_000, 30_000
_FOLD_DRAWS, _FINAL_DRAWS = 14, 50
_MOST_REVEALED = 32


@dataclass
class Examples:
    """An item for each question. The first ones are held out, and answered without trees too."""

    features: list[Array] = field(default_factory=list)
    truths: list[Cells] = field(default_factory=list)
    medians: list[Array] = field(default_factory=list)
    simple: list[Array] = field(default_factory=list)


def fit_boosted(
    data: MetricData, regions: Regions, simple: SimpleMethods, step: Callable[[], None]
) -> Boosted | None:
    """None if the data is too thin to beat `simple`. `data` has been placed in `regions`."""
    if len(data.cells) < LEAST_CELLS:
        return None
    random = np.random.default_rng(0)
    counts = np.bincount(data.cells.callers)
    least_for_warm = int(np.clip(np.median(counts[counts > 0]) // 4, 1, _MOST_REVEALED))

    examples = _examples(folds.warm_folds(data, random), simple, step)
    # XGBoost and the kernels let other threads run, so a second core takes a quarter of the work.
    with ThreadPoolExecutor(1) as beside:
        growing = beside.submit(_grow, examples, count=120, depth=7)
        evidence = beside.submit(gather_evidence, data)
        examples = _examples(folds.cold_folds(data, regions, least_for_warm, random), simple, step)
        cold = _grow(examples, count=120, depth=4)
        step()
        warm = growing.result()
        step()
    return Boosted(evidence.result(), warm, cold, least_for_warm) if warm or cold else None


def gather_evidence(data: MetricData, draws: int = _FINAL_DRAWS, seed: int = 0) -> Evidence:
    return Evidence.build(data, *fit_factors(data, draws, seed))


def _examples(
    some_folds: Iterator[folds.Fold], simple: SimpleMethods, step: Callable[[], None]
) -> Examples:
    examples, rows = Examples(), 0
    for seed, (known, questions) in enumerate(some_folds, start=1):
        if questions:
            evidence = gather_evidence(known, _FOLD_DRAWS, seed)
            rivals = None if rows else simple.refit(known)
            nearby = rivals.nearby if rivals else Nearby.build(known)
            for number, (caller, truth) in enumerate(questions[:_MOST_QUESTIONS]):
                view, services = evidence.viewpoint(caller), truth.services
                examples.features.append(evidence.features(nearby, view, services))
                examples.truths.append(truth)
                if rivals and rows < _MOST_HELD_ROWS and number < _MOST_QUESTIONS // 4:
                    examples.medians.append(rivals.medians.predict(nearby, caller, services))
                    examples.simple.append(rivals.scorer(caller).estimates(services)[:, 0])
                rows += len(truth)
        step()
        if rows >= folds.MOST_ROWS or len(examples.truths) >= _MOST_QUESTIONS:
            break
    return examples


def _grow(examples: Examples, count: int, depth: int) -> BoostedTrees | None:
    held_rows, rows = sum(map(len, examples.simple)), sum(map(len, examples.features))
    if min(held_rows, rows - held_rows) < _LEAST_ROWS:
        return None
    features, truth = np.vstack(examples.features), Cells.joined(examples.truths)
    held, taught = np.split(np.arange(rows), [held_rows])
    bases, logs = features[:, 0], np.log(truth.values)
    # Error is counted in seconds, not in ratios, so the slow cells deserve more care.
    cells = Sample(features, logs - bases, truth.weights * np.exp((bases - bases.mean()) / 4))
    calls = cells._replace(targets=np.log(truth.latest) - bases)

    def tail(share: float) -> TreeEnsemble:
        some = taught[:: 1 + len(taught) // _MOST_ROWS_FOR_TAILS]
        trees = grow_quantile(calls.rows(some), calls.rows(held), share)
        # Conformal: shifted until just this share of the held-out calls is below.
        misses = calls.targets[held] - trees.predict(features[held])
        return replace(trees, start=trees.start + np.quantile(misses, share, method="weibull"))

    median = grow_median(cells.rows(taught), cells.rows(held), count, depth)
    log_range = np.array([logs.min(), logs.max()])
    predictions = np.exp((bases[held] + median.predict(features[held])).clip(*log_range))
    answers = predictions, np.concatenate(examples.medians), np.concatenate(examples.simple)
    errors = np.abs(answers - truth.values[held])
    # Wins are counted, since a few odd callers would decide a mean of so few.
    if not clearly_better(np.sign(errors[0] - errors[2]), np.zeros(held_rows)):
        return None
    return BoostedTrees(median, tail(TAIL), tail(1 - TAIL), log_range, errors[:2].mean(axis=1))
