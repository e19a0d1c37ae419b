"""How much an import has to learn again."""

import time

import pytest
from django.utils import timezone

from recommender.services.constants import METRICS
from recommender.services.engine.model import MetricModel
from recommender.services.operations import learning, timing
from recsite.core.snapshots import published
from tests.services import worlds

CALLERS, SERVICES = 50, 8


@pytest.fixture
def learned(load_rows, monkeypatch):
    """Imports 400 cells of both metrics. Lists what is learned after that."""
    done = []
    fit, refit = MetricModel.fit, MetricModel.refit

    def note(action, data):
        done.append(f"{action} {METRICS[data.sign < 0]}")
        return data

    monkeypatch.setattr("recommender.services.engine.boosted.training.fit_boosted", lambda *_: None)
    monkeypatch.setattr(MetricModel, "fit", lambda data, *more: fit(note("train", data), *more))
    monkeypatch.setattr(MetricModel, "refit", lambda self, data: refit(self, note("refit", data)))
    truth, _ = worlds.geography(CALLERS, SERVICES, 5)
    rows = [
        (f"u{caller}", f"s{service}", seconds, 1 / seconds)
        for caller, row in enumerate(truth)
        for service, seconds in enumerate(row)
    ]
    load_rows("user,service,response_time,throughput", rows)
    done.clear()
    return done


@pytest.fixture
def large(learned, monkeypatch):
    """The site counts as large, so 8 calls or one caller's details may wait."""
    monkeypatch.setattr(timing, "LEAST_CELLS_TO_WAIT", 400)
    return published.newest("services")


def test_an_import_of_one_metric_leaves_the_other_alone(load_rows, learned):
    load_rows("user,service,throughput", [("u1", "s1", 7)])
    assert learned == ["refit throughput"]
    load_rows("user,service,throughput", [(f"u{n % 50}", f"new{n}", 7) for n in range(100)])
    assert learned[1:] == ["refit response_time", "train throughput"]


def test_categories_need_no_learning_and_locations_need_training(load_rows, learned, ranking):
    load_rows("service,category", [("s1", "cdn"), ("s2", "cdn")], "--services")
    assert (learned, len(ranking(user="u1", category="cdn"))) == ([], 2)
    load_rows("user,country", [(f"u{n}", "DE") for n in range(CALLERS)], "--users")
    assert learned == ["train response_time", "train throughput"]


def test_after_a_day_only_what_has_changed_is_trained(load_rows, learned, monkeypatch):
    tomorrow = time.time() + learning.RETRAIN_AFTER_SECONDS
    monkeypatch.setattr(learning.time, "time", lambda: tomorrow)
    load_rows("user,service,response_time", [("u1", "s1", 7)])
    assert learned == ["train response_time"]


def test_a_rebuild_starts_from_nothing(command, learned):
    command("rebuild", "services")
    assert learned == ["train response_time", "train throughput"]


def test_a_small_import_is_live_with_no_build(load_rows, large, ranking):
    said = load_rows("user,service,rt,ip", [("ann", "new", 0.001, "10.0.0.1")], "--category", "cdn")
    assert "in the answers now" in said
    assert ranking("basis", user="ann", category="cdn") == [("new", "own")]
    assert ranking(user="u1", limit=1) == ["new"]
    assert published.newest("services") == large


def test_only_the_new_rows_of_a_grown_log_count(load_rows, large, command, ranking):
    log = [("ann", "s1", 1, f"2024-05-{day:02}") for day in range(1, 21)]
    load_rows("user,service,rt,time", log)
    built = published.newest("services")
    load_rows("user,service,rt,time", [*log, ("bo", "s2", 0.001, timezone.now().date())])
    assert ranking("basis", user="bo", limit=1) == [("s2", "own")]
    assert large != built == published.newest("services")


def test_small_imports_add_up_to_a_build(load_rows, large):
    said = [load_rows("user,service,rt", [("ann", "s1", n)] * 3) for n in (1, 2, 3)]
    assert ["Rebuilt" in each for each in said] == [False, False, True]
    moves = [("u1", "DE")], [("u2", "DE"), ("u3", "DE")]
    said = [load_rows("user,country", some, "--users") for some in moves]
    assert ["Rebuilt" in each for each in said] == [False, True]


@pytest.mark.parametrize(("route", "query"), [("callers/u1", {}), ("services", {"service": "s1"})])
def test_what_is_erased_is_trained_out_at_once(api, learned, run_jobs, route, query):
    assert api("DELETE", route, **query).status_code == 204
    run_jobs()
    assert learned == ["train response_time", "train throughput"]
