"""Every address that is connected to is a server that the test starts on loopback."""

import ssl
import time
from contextlib import closing, suppress
from datetime import timedelta
from ipaddress import ip_network

import pytest
import trustme
from django.db.models import F
from django.utils import timezone

from recommender.services import limits
from recommender.services.models import Check, CheckStatus, Measurement
from recommender.services.operations import check_requests
from recommender.services.operations.check_requests import Target, check_all
from recsite.core.jobs import schedule
from recsite.core.models import Change
from tests.real_site import free_port
from tests.web_server import Reply, Web

LOOPBACK = [ip_network("127.0.0.1/32")]


@pytest.fixture
def server():
    with closing(Web()) as running:
        yield running


def health(api):
    return api("GET", "categories/mirror/health").json()


def states(api):
    return {each["service"]: each["state"] for each in health(api)["results"]}


def test_two_failed_checks_take_a_mirror_out_until_three_pass(
    add_mirror, measure, check, sent_to, ranking
):
    add_mirror("near")
    add_mirror("far")
    measure(("ann", "near", 0.01), ("ann", "far", 0.2))
    chosen = []
    for failing in "x.xx..x...":
        check(*["near"] * (failing == "x"))
        chosen += sent_to()
        assert ranking(user="ann")[0] == chosen[-1]
    assert chosen == ["near"] * 3 + ["far"] * 6 + ["near"]
    assert Measurement.objects.count() == 2


def test_when_all_are_down_clients_go_to_the_last_good_one(api, add_mirror, check, sent_to):
    for name in ("first", "last"):
        add_mirror(name)
    check()
    check("first", rounds=2)
    assert not health(api)["all_down"]
    check("first", "last", rounds=2)
    assert health(api)["all_down"]
    assert sent_to(10) == {"last": 10}
    check("last")
    assert sent_to(10) == {"first": 10}


def test_a_new_url_or_a_private_category_forgets_the_verdict(
    api, add_mirror, measure, check, ranking
):
    for name, seconds in (("a", 0.1), ("b", 0.2)):
        add_mirror(name)
        measure(("ann", name, seconds))
    check("a", "b", rounds=2)
    add_mirror("a", url="https://moved.example/")
    assert ranking(user="ann") == ["a"]
    api("PUT", "categories/mirror", {"public": False})
    assert ranking(user="ann") == ["a", "b"]
    api("PUT", "categories/mirror", {"public": True})
    assert ranking(user="ann") == ["a", "b"]


def test_a_drained_mirror_is_checked_only_if_it_was_once_let_in(api, add_mirror, check):
    add_mirror("resting")
    check()
    add_mirror("resting", enabled=False)
    add_mirror("stranger", enabled=False)
    check("resting", rounds=2)
    assert states(api) == {"resting": "down", "stranger": "not checked"}


def test_quiet_rounds_log_nothing_and_old_checks_go(add_mirror, check):
    add_mirror("a")
    logged = Change.objects.count()
    check(rounds=3)
    Check.objects.update(time=F("time") - limits.CHECKS_KEPT.total_seconds() - 1)
    check()
    assert (Check.objects.count(), Change.objects.count()) == (1, logged)


def test_checks_that_have_stopped_raise_the_alarm(add_mirror, check, console):
    add_mirror("a")
    check()
    assert "checks have stopped" not in console.get("/admin/").text
    CheckStatus.objects.update(checked=timezone.now() - timedelta(minutes=5))
    assert "checks have stopped" in console.get("/admin/").text


def test_a_refused_address_is_not_checked_and_never_down(api, add_mirror, server, settings, client):
    add_mirror("inside", url=f"{server.url}/pub")
    api("PUT", "categories/mirror", {"public": True, "check_path": "/status.txt"})
    for _ in range(3):
        schedule.run_due(15)
    assert (states(api), server.requests) == ({"inside": "not checked"}, [])
    assert "RECSITE_FETCH_ALLOW" in health(api)["results"][0]["detail"]
    assert client.get("/go/mirror/x").status_code == 302

    settings.FETCH_ALLOW = LOOPBACK
    server.routes["/pub/status.txt"] = "fine"
    schedule.run_due(15)
    assert (states(api), server.requests) == ({"inside": "up"}, ["/pub/status.txt"])


def test_the_demo_makes_no_outside_calls(demo_site, api, settings, server, add_mirror):
    settings.DEMO, settings.FETCH_ALLOW = True, LOOPBACK
    add_mirror("real", url=server.url)
    schedule.run_due(15)
    assert (states(api)["real"], server.requests) == ("not checked", [])
    assert states(api)["https://mirror-berlin.demo.example/"] == "up"


@pytest.mark.parametrize(
    ("status", "at_the_root", "at_a_check_path"),
    [(200, True, True), (302, True, True), (403, True, False), (503, False, False)],
)
def test_what_a_status_means(server, status, at_the_root, at_a_check_path):
    server.routes["/"] = Reply("", status, {"Location": "/elsewhere"})
    outcomes = check_all([Target(server.url, False), Target(server.url, True)], LOOPBACK)
    assert [each.ok for each in outcomes] == [at_the_root, at_a_check_path]
    assert server.requests == ["/", "/"]


def test_slow_servers_are_waited_for_together_and_no_body_is_read(server, monkeypatch):
    def trickle(start):
        def write(out):
            with suppress(OSError):
                out.write(start)
                for _ in range(100):
                    out.write(b"x")
                    time.sleep(0.1)

        return Reply(write)

    monkeypatch.setattr(limits, "CHECK_SECONDS", 1.5)
    server.routes = {"/slow": trickle(b"HTTP"), "/endless": trickle(b"HTTP/1.1 200 OK\r\n\r\n")}
    urls = [*[f"{server.url}/slow"] * 3, f"{server.url}/endless", f"http://127.0.0.1:{free_port()}"]
    outcomes = check_all([Target(url, True) for url in urls], LOOPBACK)
    details = [*["No answer within 1.5 s"] * 3, "", "Connection refused"]
    assert [each.detail for each in outcomes] == details


def test_a_certificate_must_be_trusted(monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with closing(Web(tls)) as secure:
        [untrusted] = check_all([Target(secure.url, False)], LOOPBACK)
        authority.configure_trust(trusting := ssl.create_default_context())
        monkeypatch.setattr(check_requests, "_tls", lambda: trusting)
        [trusted] = check_all([Target(secure.url, False)], LOOPBACK)
    assert untrusted.detail.startswith("Bad certificate")
    assert trusted.ok
