import random
from ipaddress import ip_network

import pytest
from django.db import OperationalError, connection, connections

from recommender.services.models import Caller
from recommender.services.operations import redirects
from recsite.core.models import Change, Snapshot
from recsite.core.snapshots import live

# Only ever looked up in a table. They are registered in Japan and Germany.
JAPAN, GERMANY = "133.11.0.1", "141.20.0.1"


@pytest.fixture
def two_continents(add_mirror, measure, rebuild):
    for name, country in (("eu", "DE"), ("asia", "JP")):
        add_mirror(name, country=country)
    for number in range(4):
        measure((f"de{number}", "eu", 0.02), (f"de{number}", "asia", 0.25), country="DE")
        measure((f"jp{number}", "eu", 0.25), (f"jp{number}", "asia", 0.02), country="JP")
    rebuild()


def test_a_client_is_sent_to_the_best_mirror_and_nothing_is_kept(client, two_continents):
    before = Change.objects.count(), Caller.objects.count()
    for method in (client.get, client.head):
        response = method("/go/Mirror/iso/a%20b.iso?v=1%262", REMOTE_ADDR=JAPAN)
        assert response.status_code == 302
        assert response["Location"] == "https://asia.example/iso/a%20b.iso?v=1%262"
        assert (
            response["Link"] == "<https://eu.example/iso/a%20b.iso?v=1%262>; rel=duplicate; pri=1"
        )
        assert response["Cache-Control"] == "no-store"
        assert not response.cookies
    assert client.get("/go/mirror", REMOTE_ADDR=GERMANY)["Location"] == "https://eu.example/"
    assert client.post("/go/mirror/x").status_code == 405
    assert (Change.objects.count(), Caller.objects.count()) == before


def test_a_country_header_counts_only_from_a_trusted_proxy(sent_to, two_continents, settings):
    request = {"REMOTE_ADDR": GERMANY, "HTTP_CF_IPCOUNTRY": "JP"}
    assert sent_to(**request) == {"eu": 1}
    settings.TRUSTED_PROXIES = [ip_network(GERMANY)]
    assert sent_to(**request) == {"asia": 1}
    assert sent_to(**request | {"HTTP_CF_IPCOUNTRY": "XX", "HTTP_X_FORWARDED_FOR": JAPAN}) == {
        "asia": 1
    }
    settings.COUNTRY_HEADER = "X-Country"
    assert sent_to(**request) == {"eu": 1}
    assert sent_to(**request, HTTP_X_COUNTRY="jp") == {"asia": 1}


def test_one_probes_outage_moves_only_its_own_countrys_clients(sent_to, two_continents, measure):
    measure(*[("sydney", "asia", -1)] * 2, country="AU")
    assert sent_to(REMOTE_ADDR=JAPAN) == {"asia": 1}
    measure(*[(f"jp{number}", "asia", -1) for number in range(4)] * 2)
    assert sent_to(REMOTE_ADDR=JAPAN) == {"eu": 1}


@pytest.mark.parametrize(("best", "close", "far"), [(0.2, 0.218, 0.23), (0.01, 0.014, 0.016)])
def test_close_mirrors_share_by_weight(add_mirror, measure, sent_to, best, close, far):
    for name, weight in (("best", 1), ("close", 4), ("far", 100), ("standby", 0)):
        add_mirror(name, weight=weight)
    seconds = {"best": best, "close": close, "far": far, "standby": best / 2}
    measure(*[("ann", name, each) for name, each in seconds.items()])
    random.seed(0)
    counts = sent_to(200)
    assert counts.keys() == {"best", "close"}
    assert 140 < counts["close"] < 180


def test_mirrors_of_which_nothing_is_known_share_alike(add_mirror, sent_to):
    add_mirror("a")
    add_mirror("https://b.example", url="")
    add_mirror("nameless", url="")
    random.seed(0)
    assert sent_to(30).keys() == {"a", "b"}


def test_only_a_public_category_is_served(api, add_mirror, client):
    add_mirror("a")
    api("PUT", "categories/mirror", {"public": False})
    hidden, unknown = client.get("/go/mirror/x"), client.get("/go/mirrors/x")
    assert (hidden.status_code, unknown.status_code) == (404, 404)
    assert hidden["Cache-Control"] == "no-store"
    assert "a.example" not in hidden.text


def test_it_answers_503_only_when_nothing_is_enabled(add_mirror, client, sent_to):
    add_mirror("a", enabled=False)
    add_mirror("standby", weight=0)
    assert sent_to() == {"standby": 1}
    Snapshot.objects.all().delete()
    live.forget()
    assert sent_to() == {"standby": 1}
    add_mirror("standby", enabled=False)
    assert client.get("/go/mirror/x").status_code == 503


@pytest.mark.parametrize("path", ["../x", "a/%2e%2e/%2E./x", "%252e%252e%252fx", "..%5cx", "a%0a"])
def test_a_path_that_leads_upwards_is_refused(add_mirror, client, path):
    add_mirror("a")
    assert client.get(f"/go/mirror/{path}").status_code == 400


def test_metrics_have_each_mirrors_health_and_redirects(api, add_mirror, check, sent_to):
    add_mirror("counted")
    add_mirror("dead")
    check("dead", rounds=2)
    sent_to(3)
    lines = api.client.get("/metrics").text.splitlines()
    assert 'recsite_redirects_total{category="mirror",service="counted"} 3.0' in lines
    assert 'recsite_service_up{category="mirror",service="counted"} 1.0' in lines
    assert 'recsite_service_up{category="mirror",service="dead"} 0.0' in lines
    assert 'recsite_category_alarm{category="mirror"} 0.0' in lines


def test_every_write_is_in_the_next_redirect(add_mirror, measure, rebuild, sent_to):
    add_mirror("old")
    measure(("ann", "old", 0.1))
    rebuild()
    add_mirror("new")
    assert sent_to() == {"old": 1}
    measure(("ann", "new", 0.05))
    assert sent_to() == {"new": 1}
    measure(*[("ann", "new", 0.5)] * 5)
    assert sent_to() == {"old": 1}
    rebuild()
    assert sent_to() == {"old": 1}
    measure(*[(user, "old", -1) for user in ("ann", "bob", "cy") for _ in range(2)])
    assert sent_to() == {"new": 1}


def test_a_flaky_mirror_loses_its_traffic(add_mirror, measure, sent_to, settle):
    for name in ("flaky", "steady"):
        add_mirror(name)
    for call in range(12):
        measure(("ann", "flaky", -1 if call % 3 == 1 else 0.02), ("ann", "steady", 0.1))
    settle()
    assert sent_to(5) == {"steady": 5}


def test_redirects_go_on_while_the_database_is_away(sent_to, two_continents, monkeypatch):
    assert sent_to(REMOTE_ADDR=GERMANY) == {"eu": 1}
    monkeypatch.setattr(redirects, "_retry_database_at", 0)
    tries = []

    def fail(*_):
        tries.append(1)
        raise OperationalError("connection refused")

    # On Postgres, prepared statements pass no wrapper.
    with connection.execute_wrapper(fail), monkeypatch.context() as patch:
        patch.setattr(connections["default"], "fetch_prepared", fail)
        assert sent_to(3, REMOTE_ADDR=JAPAN) == {"asia": 3}
    assert len(tries) == 1


def test_a_site_with_no_public_category_opens_no_model(client, rebuild):
    live.forget()
    assert client.get("/go/mirror/x").status_code == 404
    assert live.state_held("services") is None
