"""Who hears that a service is down, and when it comes back."""

from datetime import UTC, datetime, timedelta

import pytest

COUNTRIES = ["DE", "US", "JP", "BR", "AU"]


@pytest.fixture
def report(api, rebuild):
    """Sends a caller's calls to "fast", in order: "." for a good one and "x" for a failure."""
    ticks = iter(range(10**6))
    start = datetime.now(UTC) - timedelta(seconds=200)

    def send(user, calls, minutes_ago=0, **place):
        earlier = start - timedelta(minutes=minutes_ago)
        rows = [("steady", 0.3), *(("fast", 0.05 if call == "." else -1) for call in calls)]
        body = [
            {
                "user": user,
                "service": service,
                "response_time": seconds,
                "timestamp": (earlier + timedelta(seconds=next(ticks) / 10)).isoformat(),
                **place,
            }
            for service, seconds in rows
        ]
        assert api("POST", "measurements", body).status_code == 200

    return send


@pytest.mark.parametrize("countries", [COUNTRIES, [""] * 5], ids=["located", "nowhere"])
def test_an_outage_that_many_see_leaves_everybodys_next_answer(report, ranking, settle, countries):
    report("sixth", "." * 10, country="FR")
    settle()
    for number, country in enumerate(countries):
        report(f"u{number}", "..xxx", country=country)
    settle()
    assert ranking(user="sixth") == ranking(country="IN") == ["steady"]
    everything = ranking("availability", user="sixth", min_availability=0)
    assert everything == [("steady", 1), ("fast", 0)]

    for number, country in enumerate(countries):
        report(f"u{number}", "...", country=country)
    assert ranking(user="sixth") == ranking(user="u0") == ["fast", "steady"]


def test_two_callers_or_a_minority_do_not_speak_for_everybody(report, ranking, settle):
    report("other", "...")
    report("u0", "..xx")
    report("u1", "..xx")
    settle()
    assert ranking(user="other") == ["fast", "steady"]
    for user in ("v0", "v1"):
        report(user, "...")
    report("u2", "..xx")
    assert ranking(user="other") == ["fast", "steady"]
    report("u3", "..xx")
    assert ranking(user="other") == ["steady"]


def test_good_calls_from_well_before_an_outage_do_not_outvote_it(report, ranking):
    for number in range(10):
        report(f"earlier{number}", "...", minutes_ago=10)
    for number in range(3):
        report(f"u{number}", "xx")
    assert ranking(user="earlier0") == ["steady"]


@pytest.mark.parametrize(
    ("there", "elsewhere"),
    [({"country": "JP"}, {"country": "DE"}), ({"ip": "10.1.0.1"}, {"ip": "10.2.0.1"})],
)
def test_an_outage_that_one_place_sees_stays_there(report, ranking, settle, there, elsewhere):
    report("far", ".", **elsewhere)
    report("near", "...", **there)
    for number in range(5):
        report(f"u{number}", "..." + "x" * 12, **there)
    settle()
    assert ranking(user="near") == ranking(**there) == ["steady"]
    for anywhere_else in ({"user": "far"}, elsewhere, {"country": "BR"}):
        assert ranking(**anywhere_else) == ["fast", "steady"]


def test_an_outage_stays_local_when_no_other_place_has_reported(report, ranking, settle):
    for number in range(4):
        report(f"u{number}", "..." + "x" * 12, country="JP")
    settle()
    assert ranking(country="JP") == ["steady"]
    assert ranking(country="BR") == ["fast", "steady"]


def test_two_failures_take_it_out_and_three_good_calls_bring_it_back(report, ranking, settle):
    report("ann", "." * 40)
    is_first = []
    for call in "xxxx.x....":
        report("ann", call)
        settle()
        is_first.append(ranking(user="ann")[0] == "fast")
    assert is_first == [True, *[False] * 7, True, True]


def test_a_service_that_fails_every_third_call_comes_after_a_slower_one(report, ranking, settle):
    report("ann", "..x" * 8 + "..")
    settle()
    assert ranking("rank", user="ann") == [("steady", 1), ("fast", 2)]
    assert ranking(user="ann", limit=1) == ranking(country="FR", limit=1) == ["steady"]


def test_a_flaky_line_at_one_place_is_not_held_against_a_service(report, ranking, settle):
    report("ann", "..x" * 8 + "..", country="AU")
    report("bo", "." * 12, country="DE")
    settle()
    assert ranking(country="AU")[0] == "steady"
    assert ranking(country="FR")[0] == "fast"


def test_an_outage_runs_out_for_those_who_have_stopped_calling(report, ranking, settle):
    report("sixth", "...", minutes_ago=130)
    for number in range(3):
        report(f"u{number}", "..." + "x" * 10, minutes_ago=120)
    settle()
    assert ranking(user="sixth") == ["fast", "steady"]
    assert ranking(user="u0") == ["steady"]
    report("sixth", ".")
    assert ranking(user="u0") == ["fast", "steady"]


def test_an_erased_caller_has_no_vote(report, ranking, settle, api):
    report("other", "...")
    for number in range(3):
        report(f"u{number}", "xx")
    settle()
    assert ranking(user="other") == ["steady"]
    api("DELETE", "callers/u0")
    assert ranking(user="other") == ["fast", "steady"]


def test_a_drained_service_is_in_no_ranking(report, ranking, settle, api):
    report("ann", "...")
    api("PATCH", "services", {"enabled": False}, service="fast")
    settle()
    assert ranking(user="ann", limit=1) == ranking(asn=1, min_availability=0) == ["steady"]
    api("PATCH", "services", {"enabled": True}, service="fast")
    assert ranking(user="ann") == ["fast", "steady"]
