"""Build time, memory and query time as callers grow in the same 100 regions.

Usage: python -m benchmarks.services_scale [build] [query]
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from benchmarks.harness import show, work_folder
from benchmarks.services_data import generated_dataset
from recommender.services.engine.model import MetricModel
from recommender.services.engine.regionknn.method import RegionKNN
from recommender.services.serving.predictor import Predictor
from recommender.services.serving.trained import TrainedModel

SIZES = (3_000, 30_000)


def saved(callers):
    return work_folder() / f"services-scale-{callers}.npz"


def build(callers, method):
    """In a process of its own: CPU seconds, peak MB and the model's MB."""
    dataset = generated_dataset(callers)
    start = time.process_time()
    if method == "regionknn":
        arrays = RegionKNN.fit(dataset.data("response_time"), {}).to_arrays()
    else:
        arrays = TrainedModel.learn(dataset, lambda _, data: MetricModel.fit(data, {})).to_arrays()
        np.savez(saved(callers), **arrays)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return time.process_time() - start, peak, sum(each.nbytes for each in arrays.values()) / 2**20


def query():
    """The sizes take turns, and the least CPU time counts. No caller asks twice."""
    predictors = [Predictor.from_arrays(dict(np.load(saved(callers)))) for callers in SIZES]
    for method in ("regionknn", "boosted"):
        rounds = [[_round(each, method, turn) for each in predictors] for turn in range(15)]
        for predictor, least in zip(predictors, np.min(rounds, axis=0), strict=True):
            regions = len(predictor.trained.response_time.regionknn.regions)
            size = f"{len(predictor.dataset.callers):,} callers, {regions} regions"
            show(size, method, f"{least:.2f} ms for a top 10")


def _round(predictor, method, turn):
    asking = predictor.dataset.callers.ids[turn * 200 : (turn + 1) * 200]
    start = time.thread_time()
    for caller in asking:
        predictor.recommend(predictor.caller(caller), method=method)
    return (time.thread_time() - start) / len(asking) * 1e3


def main():
    steps = sys.argv[1:] or ["build", "query"]
    for callers in SIZES if "build" in steps else ():
        for method in ("regionknn", "boosted"):
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                taken, peak, size = pool.submit(build, callers, method).result()
            show(
                f"{callers:,} callers",
                method,
                f"{taken:.1f} s",
                f"peak {peak:.0f} MB",
                f"{size:.0f} MB stored",
            )
    if "query" in steps:
        query()


if __name__ == "__main__":
    main()
