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
from benchmarks.services_data import generated_facts
from benchmarks.services_speed import timed
from recommender.services.engine.model import Model
from recommender.services.engine.regionknn import RegionKNN
from recommender.services.knowledge import Knowledge
from recommender.services.predictor import Predictor

SIZES = (3_000, 30_000)


def saved(callers):
    return work_folder() / f"services-scale-{callers}.npz"


def build(callers, method):
    """In a process of its own: CPU seconds, peak MB and the model's MB."""
    facts = generated_facts(callers)
    start = time.process_time()
    if method == "regionknn":
        arrays = RegionKNN.fit(facts.data("response_time"), {}).to_arrays()
    else:
        arrays = Knowledge.learn(facts, lambda _, data: Model.fit(data, {})).to_arrays()
        np.savez(saved(callers), **arrays)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return time.process_time() - start, peak, sum(each.nbytes for each in arrays.values()) / 2**20


def query(callers):
    predictor = Predictor.from_arrays(dict(np.load(saved(callers))))
    asking = np.random.default_rng(0).choice(predictor.facts.callers.ids, 500).tolist()
    regions = len(predictor.knowledge.response_time.regionknn.regions)
    for method in ("regionknn", "boosted"):
        _, each = timed(
            lambda who, how=method: predictor.recommend(predictor.caller(who), method=how), asking
        )
        show(f"{callers:,} callers, {regions} regions", method, f"{each:.2f} ms for a top 10")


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
    for callers in SIZES if "query" in steps else ():
        query(callers)


if __name__ == "__main__":
    main()
