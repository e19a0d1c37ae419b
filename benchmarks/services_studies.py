"""The RegionKNN paper's four studies, on WS-DREAM's dense block. Writes plots to docs/images."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from benchmarks.harness import show
from benchmarks.services_data import columns, wsdream_dataset
from recommender.services.engine import quality
from recommender.services.engine.data import predict_cells
from recommender.services.engine.model import MetricModel
from recommender.services.engine.regionknn.method import RegionKNN, Settings
from tests.real_site import ROOT

DENSITIES = (0.05, 0.1, 0.2, 0.3)
USUAL_DENSITY = 0.1
MUS = (0.01, 0.03, 0.05, 0.1, 0.2, 0.3, 0.6)
LAMBDAS = (0.005, 0.02, 0.05, 0.8)
KS = (1, 2, 3, 5, 10, 20, 40)
FORMULAS = {"repaired": True, "reconstructed": False}
MAE = "Mean absolute error (s)"


def split(data, density):
    """Every density is tested on the same cells."""
    draw = np.random.default_rng(0).random(len(data.cells))
    return data.keeping(draw < density), data.cells[draw > 0.8]


def error(method, known, truth):
    return np.abs(
        predict_cells(method, method.regions.place_all(known), truth) - truth.values
    ).mean()


def all_methods(known, truth):
    trial = quality.run_trial(MetricModel.fit(known, {}), known, truth)
    # The nearest service is a pick, and has no error.
    errors = {each.method: each.mae for each in quality.scores([trial], 1) if each.mae is not None}
    reconstructed = error(RegionKNN.fit(known, {"repaired": False}), known, truth)
    return errors | {"regionknn, reconstructed": reconstructed}


def canvas(panels=1):
    figure = Figure(figsize=(4 + 3 * panels, 3.6), layout="constrained")
    return figure, figure.subplots(1, panels)


def save(figure, name):
    path = ROOT / "docs" / "images" / f"services-{name}.png"
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=100)


def plot_methods(errors):
    figure, axes = canvas()
    names = sorted(errors, key=errors.get, reverse=True)
    colours = ["C0" if name in ("boosted", "regionknn") else "0.7" for name in names]
    axes.bar_label(
        axes.barh(names, list(map(errors.get, names)), color=colours), fmt="%.3f", padding=3
    )
    axes.margins(x=0.1)
    axes.set(xlabel=MAE, title=f"By method, at {USUAL_DENSITY:.0%} density")
    save(figure, "methods")


def plot_density(by_density):
    figure, axes = canvas()
    for name in by_density[USUAL_DENSITY]:
        errors = [each[name] for each in by_density.values()]
        show(name, *(f"{each:.3f}" for each in errors))
        axes.plot([100 * each for each in DENSITIES], errors, "o-", label=name)
    axes.set(xlabel="Cells known (%)", ylabel=MAE, title="By density")
    figure.legend(loc="outside right center", frameon=False)
    save(figure, "density")


def plot_thresholds(known, truth):
    figure, (counts, errors) = canvas(2)
    for lam in LAMBDAS:
        methods = [RegionKNN.build(known, Settings(lam=lam, mu=mu)) for mu in MUS]
        counts.plot(MUS, [len(each.regions) for each in methods], "o-", label=f"λ = {lam}")
        errors.plot(MUS, [error(each, known, truth) for each in methods], "o-")
    counts.set(xlabel="μ", xscale="log", ylabel="Regions", title="How far regions merge")
    errors.set(xlabel="μ", xscale="log", ylabel=MAE, title="What that costs")
    counts.legend(frameon=False)
    save(figure, "thresholds")


def plot_neighbours(known, truth):
    figure, axes = canvas()
    method = RegionKNN.build(known, Settings())
    for name, repaired in FORMULAS.items():
        trials = [replace(method, settings=Settings(k=k, repaired=repaired)) for k in KS]
        axes.plot(KS, [error(each, known, truth) for each in trials], "o-", label=name)
    axes.set(xlabel="k", ylabel=MAE, title="By the number of neighbouring regions")
    axes.legend(frameon=False)
    save(figure, "neighbours")


def main():
    data = wsdream_dataset(*columns("rt_dense.csv")).data("response_time")
    plot_thresholds(*split(data, USUAL_DENSITY))
    plot_neighbours(*split(data, USUAL_DENSITY))
    by_density = {density: all_methods(*split(data, density)) for density in DENSITIES}
    show("Method", *(f"{density:.0%}" for density in DENSITIES))
    plot_density(by_density)
    plot_methods(by_density[USUAL_DENSITY])


if __name__ == "__main__":
    main()
