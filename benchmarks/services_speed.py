"""Ranking speed on WS-DREAM: against a NumPy UPCC, against scoring everything, and over HTTP.

Usage: python -m benchmarks.services_speed [prepare] [ranking] [http]
"""

import statistics
import sys
import time

import numpy as np

from benchmarks.harness import floor, show, wrk
from benchmarks.services_data import import_wsdream, kept_site, open_in_this_process, wsdream

TOP = 10
CATEGORY_SIZE = 20


class VectorisedUPCC:
    """The quickest form: dense single-precision matrices, and one set of neighbours per caller."""

    def __init__(self, data):
        cells, shape = data.cells, (len(data.callers), len(data.services))
        self.present, values = np.zeros((2, *shape), np.float32)
        self.present[cells.callers, cells.services] = 1
        values[cells.callers, cells.services] = cells.values
        self.means = values.sum(axis=1) / self.present.sum(axis=1)
        self.deviations = (values - self.means[:, None]) * self.present
        self.by_service = [each.T.copy() for each in (self.deviations, self.present)]

    def top(self, caller):
        own = np.flatnonzero(self.present[caller])
        ours = self.deviations[caller, own]
        theirs, present = (matrix[own] for matrix in self.by_service)
        similarities = (
            ours @ theirs / np.sqrt((ours**2 @ present) * (theirs**2).sum(axis=0) + 1e-12)
        )
        similarities[caller] = 0
        nearest = np.argpartition(-similarities, TOP)[:TOP]
        weights = similarities[nearest].clip(0)
        shifts = weights @ self.deviations[nearest] / (weights @ self.present[nearest] + 1e-12)
        predictions = self.means[caller] + shifts
        best = np.argpartition(predictions, TOP)[:TOP]
        return best[np.argsort(predictions[best])]


def timed(action, arguments, rounds=3):
    """The answers, and the mean milliseconds of the median round."""
    action(arguments[0])
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        answers = list(map(action, arguments))
        times.append((time.perf_counter() - start) / len(arguments) * 1e3)
    return answers, statistics.median(times)


def prepare(site):
    categories = "".join(f"{key},c{key % (5825 // CATEGORY_SIZE)}\n" for key in range(5820))
    (site.folder / "categories.csv").write_text("service,category\n" + categories)
    site.run("import_measurements", "--services", "categories.csv", "--no-rebuild")
    import_wsdream(site, wsdream("rt_train.csv"))


def ranking(site):
    predictor = open_in_this_process(site)
    model = predictor.trained.response_time
    data = model.regionknn.regions.place_all(predictor.dataset.data("response_time"))
    callers, services = list(range(len(data.callers))), np.unique(data.cells.services)

    # What a caller has measured is answered from their own calls, so the rest are ranked.
    untried = [np.setdiff1d(services, data.row(each).services).astype(int) for each in callers]

    def top(method):
        def ask(caller):
            best, estimates = model.scorer(data.row(caller), method).best(untried[caller], TOP)
            return best[np.argsort(estimates[:, 0])]

        return ask

    def score_all(caller):
        scorer = model.scorer(data.row(caller), "boosted")
        features = scorer.evidence.features(model.simple.nearby, scorer.view, untried[caller])
        logs = scorer.trees.logs(features)
        return untried[caller][np.argpartition(logs, TOP)[:TOP]]

    def whole_answer(method):
        ids = predictor.dataset.callers.ids
        return lambda caller: predictor.recommend(predictor.caller(ids[caller]), method=method)

    show("Top 10 of all services", "ms", "Ratio")
    _, upcc = timed(VectorisedUPCC(data).top, callers, rounds=7)
    _, regionknn = timed(top("regionknn"), callers, rounds=7)
    show("NumPy UPCC", f"{upcc:.3f}", "")
    show("regionknn", f"{regionknn:.3f}", f"{upcc / regionknn:.1f}×")
    exact, everything = timed(score_all, callers, rounds=1)
    picks, shortlist = timed(top("boosted"), callers)
    same = np.mean([np.isin(ours, best).mean() for ours, best in zip(picks, exact, strict=True)])
    show("boosted, scoring them all", f"{everything:.1f}", "")
    show(
        "boosted, shortlist",
        f"{shortlist:.2f}",
        f"{everything / shortlist:.0f}×, {same:.1%} the same",
    )
    for method in ("regionknn", "boosted"):
        show(
            f"{method}, with bases and availability",
            f"{timed(whole_answer(method), callers)[1]:.2f}",
            "",
        )


def http(site):
    random = np.random.default_rng(0)
    paths = [
        f"/api/v1/service-recommendations?user={user}&category=c{category}&limit={CATEGORY_SIZE}"
        for user, category in random.integers(0, (339, 5825 // CATEGORY_SIZE), (5_000, 2))
    ]
    bare = floor(site)
    with site.serve("--only", "web"):
        wrk(site.url, paths, site.key, duration=4)
        load = wrk(site.url, paths, site.key)
    show("The floor", bare, "")
    show("A category of 20", load, f"{load.rate / bare.rate:.2f} of the floor; target 0.5")


def main():
    site = kept_site("speed")
    for step in (prepare, http, ranking):
        if step.__name__ in sys.argv[1:] or not sys.argv[1:]:
            step(site)


if __name__ == "__main__":
    main()
