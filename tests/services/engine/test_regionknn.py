from dataclasses import replace

import numpy as np
import pytest
from django.core.exceptions import ImproperlyConfigured
from hypothesis import given, settings
from hypothesis import strategies as st

from recommender.services.engine.data import Cells, predict_cells
from recommender.services.engine.regionknn import regions
from recommender.services.engine.regionknn.method import RegionKNN, Settings
from recommender.services.operations.overrides import parse_overrides
from tests.services import worlds
from tests.services.engine.reference import Reference

NO = np.nan


def test_the_published_pair_has_similarity_one_fifth():
    centres = regions.Regions.build(worlds.data([[NO, NO, 5, 1, 3]]), 16, 0.8, 0.3).centres
    assert centres.similarities(np.arange(3), np.array([1, 2, 5])) == pytest.approx([0.2])


def test_the_published_values_flag_the_last_two():
    values = np.array([120, 128, 200, 258, 2000, 3500.0])
    assert regions.thresholds(np.zeros(6, int), values, 1) == pytest.approx([696.02], abs=0.005)
    assert regions.unusually_bad(worlds.data(values[:, None])).tolist() == [0, 0, 0, 0, 1, 1]


@settings(max_examples=25)
@given(
    seed=st.integers(0, 10**6),
    chosen=st.builds(
        Settings,
        k=st.integers(1, 4),
        lam=st.sampled_from([0.0, 0.15, 0.8]),
        mu=st.sampled_from([0.25001, 0.45001, 0.9]),
        prefix=st.just(16),
        repaired=st.booleans(),
    ),
)
def test_regions_and_predictions_equal_the_plain_reference(seed, chosen):
    random = np.random.default_rng(seed)
    matrix = worlds.thinned(random.lognormal(random.normal(0, 0.5, 12), 0.6, (10, 12)), 0.7, seed)
    networks = random.integers(0, 8, len(matrix))
    users = [{s: v for s, v in enumerate(row.tolist()) if v > 0} for row in matrix]
    starting = [set(np.flatnonzero(networks == each).tolist()) for each in set(networks)]
    reference = Reference(users, starting, chosen)

    data = worlds.data(matrix, networks)
    method = RegionKNN.build(data, chosen)
    numbers = method.regions.of(data.callers.groups)
    members = [np.flatnonzero(numbers == each).tolist() for each in range(len(method.regions))]
    assert sorted(members) == sorted(map(sorted, reference.regions))
    shares = [len(reference.sensitive_services(each)) / len(reference.medians) for each in members]
    assert method.regions.sensitivities() == pytest.approx(shares)
    services, placed = np.unique(data.cells.services), method.regions.place_all(data)
    for user in range(0, len(users), 3):
        expected = [reference.predict(user, service) for service in services.tolist()]
        assert method.predict(placed.row(user), services) == pytest.approx(expected)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("density", "k"), [(0.05, 3), (0.3, 1), (0.3, 5), (0.8, 10)])
def test_the_best_few_are_those_of_scoring_everything(sign, density, k):
    matrix, networks = worlds.geography(40, 400, 20)
    data = replace(worlds.data(worlds.thinned(matrix.round(2), density), networks), sign=sign)
    method = RegionKNN.build(data, Settings(k=k))
    placed, services = method.regions.place_all(data), np.unique(data.cells.services)[5:]
    for caller in range(40):
        neighbours = method.neighbours(placed.row(caller))
        expected = np.argsort(sign * method.score(neighbours, services), kind="stable")[:5]
        assert set(method.best(neighbours, services, 5)[0]) == set(services[expected])


def test_validation_prefers_the_repair_and_obeys_overrides():
    matrix, networks = worlds.geography(40, 40, 8)
    data = worlds.data(worlds.thinned(matrix, 0.4), networks)
    assert RegionKNN.fit(data, {}).settings.repaired
    fixed = parse_overrides("k=3, lambda=0.5,mu=0.2,prefix=24,formula=reconstructed")
    assert RegionKNN.fit(data, fixed).settings == Settings(3, 0.5, 0.2, 24, False)


@pytest.mark.parametrize("text", ["k=0", "k=x", "mu=2", "prefix=12", "formula=new", "nu=1", "k"])
def test_a_bad_override_is_named(text):
    with pytest.raises(ImproperlyConfigured, match=f"cannot take '{text}'"):
        parse_overrides(text)


def test_starting_regions_beyond_the_limit_share_one(monkeypatch):
    monkeypatch.setattr(regions, "MOST_STARTING_REGIONS", 4)
    data = worlds.data(worlds.geography(9, 5, 9)[0])
    built = regions.Regions.build(data, 16, lam=0.8, mu=1.0)
    assert np.bincount(built.of(data.callers.groups)).tolist() == [1, 1, 1, 6]


def test_a_caller_with_no_measurements_gets_their_regions_centre():
    data = worlds.data([[1, 9, 2], [3, 7, 2], [9, 1, 2], [NO, NO, NO]], networks=[0, 0, 1, 0])
    method = RegionKNN.build(data, Settings())
    wanted = Cells.of(np.array([3, 3]), np.array([0, 1]), np.ones(2))
    assert predict_cells(method, method.regions.place_all(data), wanted).tolist() == [2, 8]
