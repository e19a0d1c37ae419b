import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingRegressor

from recommender.services.engine.boosted.features import _seen
from recommender.services.engine.boosted.growing import Binned, QuantileLoss, read_out
from recommender.services.engine.nearby import LEVELS, Nearby
from recommender.services.serving.entity_index import CallerRecord
from recommender.services.serving.locations import Location
from recommender.services.serving.predictor import Predictor
from recommender.services.serving.trained import TrainedModel
from tests.services import worlds

CALLERS, SERVICES, NETWORKS = 60, 300, 12
IDS = [f"s{service}" for service in range(SERVICES)]


@pytest.fixture(scope="module")
def world():
    truth, networks = worlds.geography(CALLERS, SERVICES, NETWORKS)
    known = worlds.thinned(truth, 0.2)
    return truth, known, worlds.predictor(worlds.dataset(known, networks))


def estimates(predictor, profile):
    return np.array([answer[:3] for answer in predictor.predict(profile, IDS)]).T


def test_our_trees_answer_as_scikit_learns_do():
    random = np.random.default_rng(0)
    features = random.normal(size=(500, 5)).astype(np.float32)
    features[:, 3], features[::2, 4] = features[:, 3].round(), -99
    codes, edges = Binned.of(features)
    booster = HistGradientBoostingRegressor(max_iter=8).fit(codes, features.prod(axis=1))
    trees = read_out(booster, 8, edges)
    assert trees.predict(features) == pytest.approx(booster.predict(codes), abs=1e-4)
    in_parts = trees.predict(features, slice(3)) + trees.predict(features, slice(3, None))
    assert in_parts == pytest.approx(trees.predict(features))


@pytest.mark.parametrize("quantile", [0.05, 0.5, 0.95])
def test_our_loss_grows_the_trees_that_scikit_learns_does(quantile):
    random = np.random.default_rng(0)
    features, weights = random.integers(9, size=(500, 3)), random.random(500)
    targets = features.prod(axis=1) + random.normal(size=500)
    ours, theirs = (
        HistGradientBoostingRegressor(max_iter=5, **loss).fit(features, targets, weights)
        for loss in (
            {"loss": QuantileLoss(weights, quantile)},
            {"loss": "quantile", "quantile": quantile},
        )
    )
    assert ours.predict(features) == pytest.approx(theirs.predict(features))


def test_the_features_see_what_the_nearby_table_holds():
    known = worlds.thinned(worlds.geography(12, 30, 4)[0], 0.4)
    known[:, [0, 7, 28, 29]] = np.nan
    data, services = worlds.data(known, np.arange(12) % 4), np.arange(30)
    nearby = Nearby.build(data)
    for groups in data.callers.groups:
        seen = _seen(nearby.keys, nearby.starts, nearby.figures, groups[LEVELS], services)
        np.testing.assert_array_equal(seen, nearby.figures[nearby.rows(groups, services)])


def test_it_halves_the_medians_error_and_its_intervals_hold(world):
    truth, known, predictor = world
    answers = [estimates(predictor, predictor.caller(f"u{each}")) for each in range(CALLERS)]
    predictions, low, high = np.stack(answers, axis=1)
    unseen = np.isnan(known)
    median_error = np.abs(np.nanmedian(known, axis=0) - truth)[unseen].mean()
    assert np.abs(predictions - truth)[unseen].mean() < median_error / 2
    assert 0.86 < ((low <= truth) & (truth <= high))[unseen].mean() < 0.95
    assert ((low <= predictions) & (predictions <= high)).all()


def test_an_address_alone_is_enough_to_beat_the_median(world):
    truth, known, predictor = world
    profile = predictor.stranger(Location("10.3.0.251"))
    error = np.abs(estimates(predictor, profile)[0] - truth[3]).mean()
    assert error < 0.6 * np.abs(np.nanmedian(known, axis=0) - truth[3]).mean()
    assert {answer.basis for answer in predictor.predict(profile, IDS)} == {"region", "model"}


def test_a_new_callers_measurements_teach_it_about_other_services(world):
    truth, _, built = world
    predictor = Predictor(built.trained)
    before = estimates(predictor, predictor.stranger(Location()))[0]
    measured = worlds.calls([(0, service, truth[5, service]) for service in range(20)])
    predictor.set_callers([CallerRecord(999, "new")], measured)
    after = estimates(predictor, predictor.caller("new"))[0]
    assert np.abs(after - truth[5])[20:].mean() < 0.7 * np.abs(before - truth[5])[20:].mean()


def test_the_shortlist_picks_what_scoring_everything_would(world):
    *_, predictor = world
    same = 0
    for profile in map(predictor.caller, predictor.dataset.callers.ids[:20]):
        best = {IDS[each] for each in np.argsort(estimates(predictor, profile)[0])[:5]}
        same += len(best & {row.service for row in predictor.recommend(profile, limit=5)})
    assert same >= 95


def test_a_refit_keeps_the_trees_and_takes_in_new_cells(world):
    _, known, predictor = world
    slower = known * np.where(np.arange(SERVICES) == 0, 3, 1)
    changed = worlds.dataset(slower, np.arange(CALLERS) % NETWORKS)
    model = predictor.trained.response_time
    refitted = Predictor(TrainedModel.learn(changed, lambda _, data: model.refit(data)))
    assert refitted.trained.response_time.boosted.warm is model.boosted.warm
    caller = f"u{np.isnan(known[:, 0]).argmax()}"
    old, new = (estimates(each, each.caller(caller))[0, 0] for each in (predictor, refitted))
    assert new > 1.8 * old


def test_saved_arrays_answer_alike_with_no_django_or_scikit_learn(world, tmp_path):
    *_, predictor = world
    np.savez(tmp_path / "arrays.npz", **predictor.trained.to_arrays())
    script = (
        "import sys, numpy; from recommender.services.serving.predictor import Predictor;"
        "p = Predictor.from_arrays(dict(numpy.load(sys.argv[1]))); p.warm_up();"
        "print(p.recommend(p.caller('u1')), {'django', 'sklearn'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "arrays.npz"])
    assert printed.decode() == f"{predictor.recommend(predictor.caller('u1'))} set()\n"


@pytest.mark.filterwarnings("error")
@settings(max_examples=40)
@given(st.integers(0, 10**6))
def test_five_callers_and_three_services_of_noise_get_the_median(seed):
    known = worlds.thinned(np.random.default_rng(seed).lognormal(0, 1, (5, 3)), 0.8, seed)
    known[0] = 1
    predictor = worlds.predictor(worlds.dataset(known))
    answers = predictor.predict(predictor.stranger(Location("10.1.0.9")), IDS[:3])
    assert [each.prediction for each in answers] == pytest.approx(np.nanmedian(known, 0), rel=1e-5)
    assert {each.basis for each in answers} == {"service"}


def test_thin_data_with_a_clear_geography_is_answered_from_nearby():
    known = [[0.1, 0.9], [0.11, 0.8], [0.12, 0.85], [0.9, 0.1], [0.8, 0.12], [0.85, 0.11]]
    predictor = worlds.predictor(worlds.dataset(known, networks=[1, 1, 1, 2, 2, 2]))
    [best, _] = predictor.recommend(predictor.stranger(Location("10.2.7.7")))
    assert (best.service, best.prediction, best.basis) == ("s1", 0.11, "region")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "known",
    [[[1.0]], np.ones((25, 20)), np.arange(1, 401)[None], np.arange(1, 401)[:, None], np.eye(320)],
    ids=["one cell", "all equal", "one caller", "one service", "nothing shared"],
)
def test_degenerate_data_still_gets_an_answer(known):
    predictor = worlds.predictor(worlds.dataset(known, np.arange(len(known)) % 200))
    for method in ("boosted", "regionknn"):
        [best] = predictor.recommend(predictor.stranger(Location()), method=method, limit=1)
        assert 0 < best.low <= best.prediction <= best.high < np.inf
