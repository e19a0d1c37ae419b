"""Errors on WS-DREAM's test files, through the commands and with default settings.

Usage: python -m benchmarks.services_accuracy [response_time] [throughput] [newcomers]

`--no-baselines` scores the default method alone.
"""

import csv
import io
import shutil
import sys

import numpy as np

from benchmarks.harness import show
from benchmarks.services_data import columns, import_wsdream, kept_site, wsdream_dataset
from recommender.services.engine.data import Cells, predict_cells
from recommender.services.engine.quality import baselines
from recommender.services.engine.regionknn.method import RegionKNN

STUDIES = {"response_time": "rt", "throughput": "tp", "newcomers": "rt"}
# Within 2% of version 0.1.0.
TARGETS = {"response_time": 0.331 * 1.02, "throughput": 12.1 * 1.02, "newcomers": 0.537 * 1.02}


def study(name, with_baselines):
    site, prefix = kept_site(name), STUDIES[name]
    shutil.rmtree(site.data, ignore_errors=True)
    metric = "throughput" if prefix == "tp" else "response_time"
    train, test = columns(f"{prefix}_train.csv"), columns(f"{prefix}_test.csv")
    if name == "newcomers":
        train, test = train[:, train[0] % 5 != 0], test[:, test[0] % 5 == 0]
    truth, weights = test[2], test[3] if len(test) > 3 else None
    for file, table in (("train.csv", train), ("test.csv", test)):
        header = f"user,service,{metric}"
        np.savetxt(site.folder / file, table[:3].T, "%d,%d,%.3f", header=header, comments="")
    import_wsdream(site, "train.csv")

    def report(method, predictions, covered=None):
        coverage = "" if covered is None else f"{np.average(covered, weights=weights):.1%}"
        error = np.average(np.abs(predictions - truth), weights=weights)
        target = f"at most {TARGETS[name]:.4g}; 85% to 95%" if method == "boosted" else ""
        show(name, method, f"{error:.4g}", coverage, target)

    for method in ("boosted", "regionknn") if with_baselines else ("boosted",):
        printed = site.run("predict_qos", "test.csv", "--metric", metric, "--method", method).stdout
        rows = list(csv.reader(io.StringIO(printed)))[1:]
        predictions, low, high = np.array([row[2:5] for row in rows], float).T
        report(method, predictions, (low <= truth) & (truth <= high))
    for method, predictions in _others(train, test) if with_baselines else ():
        report(method, predictions)


def _others(train, test):
    """The baselines, and RegionKNN's reconstructed formula. The test files are sorted."""
    unmeasured = np.setdiff1d(test[1], train[1])
    blanks = np.array([np.zeros_like(unmeasured), unmeasured, np.full(len(unmeasured), np.nan)])
    dataset = wsdream_dataset(*np.hstack([train[:3], blanks]))
    data = dataset.data("response_time")
    wanted = Cells.of(test[0], dataset.services.keys.searchsorted(test[1]), test[2])
    assert (wanted.values == test[2]).all()
    reconstructed = RegionKNN.fit(data, {"repaired": False})
    predictions = predict_cells(reconstructed, reconstructed.regions.place_all(data), wanted)
    yield "regionknn, reconstructed", np.nan_to_num(predictions, nan=np.median(train[2]))
    for name, method in baselines(data).items():
        yield name, predict_cells(method, data, wanted)


def main():
    show("Test", "Method", "MAE", "Coverage", "Target")
    for name in [each for each in sys.argv[1:] if each in STUDIES] or STUDIES:
        study(name, with_baselines="--no-baselines" not in sys.argv)


if __name__ == "__main__":
    main()
