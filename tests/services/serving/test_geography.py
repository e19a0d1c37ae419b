"""Distance is the prior, and measurements correct it."""

from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from recommender.services.engine.geography import globe
from recommender.services.serving.countries import world
from recommender.services.serving.entity_index import CallerRecord, ServiceRecord
from recommender.services.serving.locations import Location
from recommender.services.serving.trained import DataSet
from tests.services import worlds

PROBES = "DE", "GB", "US", "JP", "AU"
MIRRORS = {"frankfurt": "DE", "new-york": "US", "tokyo": "JP", "sydney": "AU"}


def seconds(here, there):
    points = globe.points(np.array([world().positions[here], world().positions[there]]))
    return float(0.01 + globe.distances(*points) / 60_000)


@pytest.fixture
def probed(api, measure):
    for mirror, country in MIRRORS.items():
        api("PUT", "services", {"country": country}, service=mirror)
    for probe in PROBES:
        rows = [(probe, mirror, seconds(probe, at)) for mirror, at in MIRRORS.items()]
        measure(*rows, country=probe)


def test_a_country_that_has_measured_nothing_gets_the_mirror_near_it(probed, settle, ranking):
    settle()
    picks = [ranking(country=country)[0] for country in ("KR", "NZ", "MX", "PL")]
    assert picks == ["tokyo", "sydney", "new-york", "frankfurt"]


def test_probes_alone_place_a_mirror_that_has_no_location(api, probed, rebuild, ranking):
    for mirror in MIRRORS:
        api("PUT", "services", {}, service=mirror)
    rebuild()
    assert [ranking(country=country)[0] for country in ("KR", "NZ")] == ["tokyo", "sydney"]


def test_measurements_overrule_distance(probed, measure, rebuild, ranking):
    for probe in PROBES:
        measure(*[(probe, "tokyo", 2 + seconds(probe, "JP"))] * 10)
    rebuild()
    assert ranking(country="KR")[-1] == "tokyo"


def test_a_service_with_only_a_location_is_ranked(api, probed, settle, ranking):
    api("PUT", "services", {"latitude": -23.6, "longitude": -46.6}, service="sao-paulo")
    settle()
    assert ranking("basis", "samples", country="AR")[0] == ("sao-paulo", "distance", 0)
    assert ranking(country="KR")[-1] == "sao-paulo"


def test_a_site_with_no_measurement_ranks_by_distance(api, settle, ranking):
    for mirror, country in MIRRORS.items():
        api("PUT", "services", {"country": country}, service=mirror)
    settle()
    assert ranking(country="NZ")[:2] == ["sydney", "tokyo"]


def test_intervals_widen_away_from_the_probes(probed, rebuild, ranking):
    rebuild()
    near, far = (ranking("low", "high", country=country) for country in ("DE", "ZA"))
    assert min(high / low for _, low, high in far) > min(high / low for _, low, high in near)


def test_intervals_hold_for_countries_that_a_small_site_has_not_measured():
    random, clients, held = np.random.default_rng(0), ["KR", "NZ", "BR", "ZA", "IN", "PL", "MX"], []
    hosts = list(MIRRORS.values())
    for _ in range(5):
        truth = [[seconds(here, there) for there in hosts] for here in (*PROBES, *clients)]
        truth = np.array(truth) * random.lognormal(0, 0.25, np.shape(truth))
        cells = [(*at, value) for at, value in np.ndenumerate(truth[: len(PROBES)])]
        known = DataSet.gather(
            [CallerRecord(key, at, Location(country=at)) for key, at in enumerate(PROBES)],
            [ServiceRecord(key, at, Location(country=at)) for key, at in enumerate(hosts)],
            worlds.calls(cells),
        )
        predictor = worlds.predictor(known)
        for client, calls in zip(clients, truth[len(PROBES) :], strict=True):
            answers = predictor.predict(predictor.stranger(Location(country=client)), hosts)
            held += [
                low <= call <= high for (_, low, high, _), call in zip(answers, calls, strict=True)
            ]
    assert 0.85 <= np.mean(held) < 1


@pytest.mark.parametrize(
    ("days", "least", "most", "basis"),
    [(5, 0.02, 0.02, "own"), (14, 0.03, 0.2, "own"), (120, 0.45, 0.5, "service")],
)
def test_an_old_figure_fades_towards_what_others_see(
    measure, rebuild, ranking, days, least, most, basis
):
    measure(("ann", "s", 0.02), timestamp=(timezone.now() - timedelta(days)).isoformat())
    measure(*((caller, "s", 0.5) for caller in ("bo", "cy", "di")))
    rebuild()
    [(_, prediction, given)] = ranking("prediction", "basis", user="ann")
    assert (least <= prediction <= most, given) == (True, basis)


def test_an_old_figure_stands_while_nobody_has_a_newer_one(measure, rebuild, ranking):
    measure(("ann", "s", 0.02), ("bo", "s", 0.5), timestamp="2020-01-01")
    rebuild()
    assert ranking("prediction", "basis", user="ann") == [("s", 0.02, "own")]


@pytest.mark.parametrize(("witnesses", "pick"), [(1, "near"), (3, "far")])
def test_one_impossibly_fast_caller_does_not_steer_a_continent(witnesses, pick):
    probes, hosts = ["SG", "MY", "ID", "TH", "DE", "FR", "GB", "US", "CA", "BR"], ["JP", "US"]
    truth = np.array([[seconds(here, there) for there in hosts] for here in probes])
    truth[:witnesses, 1] = 1e-4
    known = DataSet.gather(
        [CallerRecord(key, at, Location(country=at)) for key, at in enumerate(probes)],
        [
            ServiceRecord(0, "near", Location(country="JP")),
            ServiceRecord(1, "far", Location(country="US")),
        ],
        worlds.calls([(*at, value) for at, value in np.ndenumerate(truth)]),
    )
    predictor = worlds.predictor(known)
    assert predictor.recommend(predictor.stranger(Location(country="VN")))[0].service == pick
