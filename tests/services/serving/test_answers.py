"""What an answer rests on, and how soon a write is in it."""

import random
from datetime import timedelta

import pytest
from django.core.management import CommandError

from recommender.services.constants import SERVICES
from recsite.core.models import Change
from recsite.core.snapshots import published, rebuilds


def test_each_basis_is_named(api, measure, ranking, settle):
    measure(("ann", "https://a.example/1", 0.2), ("bo", "https://b.example/1", 0.3))
    api("PUT", "services", {"provider": "Bee"}, service="https://b.example/1")
    api("POST", "services", {"service": "https://a.example/2"})
    api("POST", "services", {"service": "sister", "provider": "bee"})
    api("POST", "services", {"service": "stranger"})
    settle()
    assert ranking("prediction", "basis", "samples", user="ann") == [
        ("https://a.example/1", 0.2, "own", 1),
        ("https://a.example/2", 0.2, "host", 0),
        ("https://b.example/1", 0.3, "service", 1),
        ("sister", 0.3, "provider", 0),
    ]
    unranked = api("GET", "service-prediction", user="ann", service="stranger").json()
    assert (unranked["prediction"], unranked["basis"]) == (0.25, "none")


def test_an_unmeasured_service_never_beats_the_best_of_its_host(api, measure, ranking, settle):
    api("POST", "services", {"service": "http://h.example/new", "category": "Fresh"})
    measure(("ann", "http://h.example/fast", 0.1), ("ann", "http://h.example/slow", 0.9))
    settle()
    assert ranking(user="ann")[-1] == "http://h.example/new"
    [(_, prediction, low)] = ranking("prediction", "low", user="ann", category="FRESH")
    assert low < 0.1 < prediction


def test_a_service_that_turns_slow_loses_its_place(measure, ranking, settle):
    measure(*[("ann", "a", 0.1), ("ann", "b", 0.3)] * 20, timestamp="2024-05-01T10:00")
    settle()
    assert ranking(user="ann") == ["a", "b"]
    measure(*[("ann", "a", 2.0)] * 5, timestamp="2024-05-01T11:00")
    assert ranking("samples", user="ann") == [("b", 20), ("a", 25)]


def test_others_go_by_the_recent_measurements_too(measure, ranking, rebuild):
    measure(*[(user, "a", 0.1) for user in "xyz"], ("x", "b", 0.3), timestamp="2024-01-01")
    measure(("w", "a", 2.0), timestamp="2024-03-01")
    rebuild()
    assert ranking(country="DE") == ["b", "a"]


def test_a_service_that_mostly_fails_is_left_out(measure, ranking, settle):
    measure(("ann", "flaky", 0.1), *[("ann", "flaky", -1)] * 3, ("ann", "steady", 0.5))
    settle()
    assert ranking(user="ann") == ranking(asn=1) == ["steady"]
    every = ranking("availability", user="ann", min_availability=0)
    assert every == [("steady", 1), ("flaky", 0.25)]


def test_failures_count_where_they_happen(measure, ranking, rebuild):
    measure(*[(f"near{n}", "s", -1) for n in range(4)], ip="10.1.0.1")
    measure(("unlucky", "s", -1), ip="10.2.0.1")
    measure(*[(f"far{n}", "s", 0.1) for n in range(20)], ip="2001:db8:5::1")
    rebuild()
    assert ranking(ip="10.1.9.9") == []
    assert ranking(ip="10.2.9.9") == ranking(ip="2001:db8:5::2") == ["s"]


def test_the_list_is_filled_from_behind_those_left_out(measure, ranking, settle):
    measure(*[("ann", f"s{n:02}", value) for n in range(30) for value in (1 + n, -1, -1)])
    measure(("ann", "x", 50), ("ann", "y", 51), ("ann", "z", 52))
    settle()
    assert ranking(user="ann", limit=2) == ["x", "y"]


def test_the_highest_throughput_comes_first(measure, ranking, settle):
    measure(("ann", "quick", 0.1), throughput=10)
    measure(("ann", "wide", 0.9), throughput=500)
    settle()
    assert ranking(user="ann") == ["quick", "wide"]
    assert ranking(country="FR", metric="throughput") == ["wide", "quick"]


def test_what_is_deleted_is_gone_at_once_and_starts_afresh(api, measure, ranking, settle, run_jobs):
    measure(("secret-caller", "a", 0.1), ("secret-caller", "b", 0.2), ("bo", "b", 0.4))
    settle()
    assert api("DELETE", "services", service="a").status_code == 204
    assert ranking(user="secret-caller") == ["b"]
    measure(("secret-caller", "a", 5.0))
    assert ranking("prediction", "samples", user="secret-caller")[-1] == ("a", 5.0, 1)
    assert api("DELETE", "callers/secret-caller").status_code == 204
    assert api("GET", "service-recommendations", user="secret-caller").status_code == 404
    assert "secret" not in str(api.results("regions"))
    run_jobs()
    assert ranking("prediction", asn=1) == [("b", 0.4)]
    arrays = published.open_arrays(published.newest("services")).arrays
    assert not any(b"secret" in array.tobytes() for array in arrays.values())


@pytest.mark.parametrize("seed", range(3))
def test_a_callers_own_answers_are_the_same_overlaid_or_rebuilt(api, measure, rebuild, seed):
    def own_rows():
        answers = [api("GET", "service-recommendations", user=u, min_availability=0) for u in "xyz"]
        found = [answer.json().get("results", []) for answer in answers]
        wanted = "service", "prediction", "availability", "samples", "last_measured"
        return [
            sorted([row[c] for c in wanted] for row in rows if row["basis"] == "own")
            for rows in found
        ]

    choose = random.Random(seed).choice
    for step in range(1, 61):
        user, service = choose("xyz"), choose("abcd")
        match choose(["measure"] * 8 + ["caller", "service", "category"]):
            case "measure":
                measure(
                    (user, service, choose([0.1, 0.5, 3, -1])),
                    timestamp=f"2024-05-0{choose('123')}",
                )
            case "caller":
                api("DELETE", f"callers/{user}")
            case "service":
                api("DELETE", "services", service=service)
            case "category":
                api("PUT", "services", {"category": user}, service=service)
        if choose([True, False]):
            own_rows()
        if step % 12 == 0:
            overlaid = own_rows()
            rebuild()
            assert any(overlaid)
            assert own_rows() == overlaid


def test_a_small_site_compacts_within_seconds(measure, ranking, rebuild, run_jobs):
    measure(("ann", "s", 1.0))
    rebuild()
    measure(("bo", "s", 3.0))
    Change.objects.update(created=Change.objects.latest("position").created - timedelta(seconds=10))
    rebuilds.request_if_due(SERVICES)
    assert [job.state for job in run_jobs()] == ["done"]
    assert ranking("prediction", asn=1) == [("s", 2.0)]


def test_the_commands_print_the_documented_columns(command, write, demo_site):
    [best] = command(
        "recommend_services", "--country", "germany", "--category", "mirror", "--limit", 1
    ).rows
    assert (
        ",".join(best)
        == "rank,service,prediction,low,high,basis,availability,samples,last_measured"
    )
    assert (best["service"], best["basis"]) == ("https://mirror-berlin.demo.example/", "region")

    pairs = [("demo-tokyo-1", best["service"]), ("nobody", best["service"]), ("demo-tokyo-1", "no")]
    file = write("service,note,user\n" + "".join(f"{s},x,{u}\n" for u, s in pairs * 2))
    for method in ("boosted", "regionknn"):
        printed = command("predict_qos", file, "--method", method)
        assert printed.out.startswith("user,service,prediction,low,high,basis\n")
        assert [(row["user"], row["service"]) for row in printed.rows] == pairs * 2
        assert [row["basis"] for row in printed.rows[1:3]] == ["service", "none"]
        assert "Unknown users, taken to be anywhere: 1" in printed.err


def test_a_thin_answer_says_what_it_lacks(command, measure):
    measure(("ann", "s", 0.1), category="mirror")
    assert "same for every place" in command("recommend_services", "--country", "US").err
    assert not command("recommend_services", "--user", "ann").err
    empty = command("recommend_services", "--user", "ann", "--metric", "throughput")
    assert "with a measured throughput" in empty.err
    with pytest.raises(CommandError, match=r"category 'mirrors'\. Some have 'mirror'"):
        command("recommend_services", "--user", "ann", "--category", "mirrors")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Say who is calling"),
        (["--user", "nobody"], "There is no caller 'nobody'"),
        (["--ip", "1.2.3"], "not an IP address"),
        (["--country", "Germny"], "'Germny' is not a country"),
        (["--asn", "1", "--category", "cdn"], "No service has the category 'cdn'"),
        (["--asn", "1", "--min-availability", "50"], "from 0 to 1"),
    ],
)
def test_a_bad_question_names_its_cause(command, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        command("recommend_services", *arguments)


def test_predictions_need_measurements_and_whole_rows(command, write):
    with pytest.raises(CommandError, match="No response time has been measured"):
        command("predict_qos", write("user,service\na,s\n"))
    with pytest.raises(CommandError, match="line 3: The service id is empty"):
        command("predict_qos", write("user,service\na,s\na,\n"))
