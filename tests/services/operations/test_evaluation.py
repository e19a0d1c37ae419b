import numpy as np
import pytest
from django.core.management import CommandError

from recommender.services.engine import quality
from recommender.services.engine.data import Cells
from recommender.services.importing import demo
from tests.services import worlds


def plain_upcc(matrix, row, column):
    means = np.nanmean(matrix, axis=1)
    neighbours = []
    for other in np.flatnonzero(~np.isnan(matrix[:, column])):
        shared = ~np.isnan(matrix[row] + matrix[other])
        a, b = matrix[row, shared] - means[row], matrix[other, shared] - means[other]
        if shared.sum() > 1 and (weight := a @ b / np.sqrt((a @ a) * (b @ b))) > 0:
            neighbours.append((weight, matrix[other, column] - means[other]))
    weights, deviations = np.array(sorted(neighbours)[-10:]).T
    return means[row] + weights @ deviations / weights.sum()


def test_the_baselines_equal_their_definitions():
    matrix = worlds.thinned(worlds.geography(30, 25, 10)[0] + 1, 0.6)
    data, wanted = worlds.data(matrix), np.flatnonzero(np.isnan(matrix[0]))
    answers = {
        name: method.predict(data.row(0), wanted)
        for name, method in quality.baselines(data).items()
    }
    assert answers["umean"] == pytest.approx(np.nanmean(matrix[0]))
    assert answers["imean"] == pytest.approx(np.nanmean(matrix, axis=0)[wanted])
    assert answers["median"] == pytest.approx(np.nanmedian(matrix, axis=0)[wanted])
    assert answers["upcc"] == pytest.approx([plain_upcc(matrix, 0, each) for each in wanted])
    assert answers["ipcc"] == pytest.approx([plain_upcc(matrix.T, each, 0) for each in wanted])
    low, high = np.sort([answers["upcc"], answers["ipcc"]], axis=0)
    assert ((low < answers["uipcc"]) & (answers["uipcc"] < high)).all()


@pytest.mark.parametrize(("sign", "regret"), [(1, 2), (-1, 3)])
def test_scores_of_a_worked_trial(sign, regret):
    truth = Cells.of(np.array([0, 0, 0, 1]), np.arange(4), np.array([1, 3, 4, 5]))
    estimates = np.array([[4, 0, 5], [1, 0, 2], [2, 1, 4], [5, 4, 6]])
    [score] = quality.scores([quality.Trial(truth, {"m": estimates})], sign)
    assert score == ("m", 7 / 4, pytest.approx(np.sqrt(17 / 4)), 0.75, regret, 4)


def test_no_cell_under_test_is_learned_from():
    for known, truth in quality.splits(worlds.data(worlds.geography(6, 6, 3)[0])):
        assert len(known.cells) + len(truth) == 36
        assert not set(known.cells.values) & set(truth.values)


def test_evaluate_compares_every_method_on_the_sites_data(command):
    with pytest.raises(CommandError, match="nothing to score"):
        command("evaluate", "services")
    demo.create()
    rows = {(row["metric"], row["method"]): row for row in command("evaluate", "services").rows}
    methods = [
        "umean",
        "imean",
        "median",
        "upcc",
        "ipcc",
        "uipcc",
        "nearest",
        "regionknn",
        "boosted",
    ]
    assert list(rows) == [(m, each) for m in ("response_time", "throughput") for each in methods]
    boosted, median = rows["response_time", "boosted"], rows["response_time", "median"]
    assert float(boosted["mae"]) < float(median["mae"]) / 2
    assert float(boosted["regret"]) < float(median["regret"])
    assert 0.75 < float(boosted["coverage"]) <= 1
