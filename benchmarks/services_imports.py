"""What an import costs through the command: on WS-DREAM, and for a matrix of its full size.

Usage: python -m benchmarks.services_imports [sample] [history] [matrix]
"""

import resource
import sys

import numpy as np

from benchmarks.harness import seconds, show, temporary_site
from benchmarks.services_data import columns, import_wsdream, wsdream

FULL_SHAPE = 339, 5_825
FAILING_SHARE = 0.05


def timed(label, action):
    taken = seconds(action)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    show(label, f"{taken:.1f} s", f"peak so far {peak:,.0f} MB")


def add_calls(site, count, metric="response_time"):
    """By known callers, to known services."""
    random = np.random.default_rng(count)
    users, services, values = random.permutation(columns("rt_train.csv").T)[:count].T
    rows = np.column_stack([users, random.permutation(services), values])
    header = f"user,service,{metric}"
    np.savetxt(site.folder / "more.csv", rows, "%d,%d,%.3f", header=header, comments="")
    timed(f"{count:,} more rows of {metric}", lambda: site.run("import_measurements", "more.csv"))


def sample(site):
    # The first build on a host also compiles the kernels, which is not what is timed here.
    with temporary_site() as first:
        head = wsdream("rt_train.csv").read_text().splitlines()[:2_000]
        (first.folder / "head.csv").write_text("\n".join(head))
        first.run("import_measurements", "head.csv")
    label = "WS-DREAM's 5% sample; target 24.5 s, or half of version 0.1.0's time"
    timed(label, lambda: import_wsdream(site, wsdream("rt_train.csv")))
    add_calls(site, 10)
    add_calls(site, 10_000)
    add_calls(site, 100, "throughput")


def history(site):
    """The build that follows one new row, for 50 pairs with ever more calls behind them."""
    random, header = np.random.default_rng(0), "user,service,response_time,timestamp"

    def add(count, first_second):
        at = np.arange(count)
        rows = at % 5, at % 50 // 5, random.lognormal(-2, 0.3, count), first_second + at
        path = site.folder / "log.csv"
        np.savetxt(path, np.column_stack(rows), "%d,%d,%.4f,%d", header=header, comments="")
        return lambda: site.run("import_measurements", "log.csv")

    for count, start in ((10_000, 1.70e9), (1_000_000, 1.71e9)):
        add(count, start)()
        timed(f"One row after {count:,} more calls; target: no slower", add(1, start + count))


def matrix(site):
    """The full matrix is not among the data sets, so the dense block is tiled, with noise."""
    *ids, values = columns("rt_dense.csv")
    rows, services = (np.unique(each, return_inverse=True)[1] for each in ids)
    block = np.zeros((rows.max() + 1, services.max() + 1))
    block[rows, services] = values
    random, (height, width) = np.random.default_rng(0), FULL_SHAPE
    cells = block.take(range(height), 0, mode="wrap").take(range(width), 1, mode="wrap")
    cells = cells * random.lognormal(0, 0.1, FULL_SHAPE) * random.lognormal(0, 0.3, width) + 0.001
    cells[random.random(FULL_SHAPE) < FAILING_SHARE] = -1
    np.savetxt(site.folder / "rtMatrix.txt", cells, "%.3f", "\t")
    options = "--unit", "s", "--no-rebuild"
    timed(f"Storing {cells.size:,} cells", lambda: import_wsdream(site, "rtMatrix.txt", *options))
    timed("Building", lambda: site.run("rebuild", "services"))
    add_calls(site, 10)


def main():
    for step in (sample, history, matrix):
        if step.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with temporary_site() as site:
                step(site)


if __name__ == "__main__":
    main()
