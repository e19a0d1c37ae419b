"""Sending rows again: as they were, with more columns, or in another unit."""

from datetime import timedelta

import pytest
from django.utils import timezone

from recommender.services.models import Caller, Measurement, Service

HEADER = "user,service,rt,time,country,category"
LOG = [("ann", "s", 1, "2024-05-01", "DE", "cdn"), ("bo", "s", 2, "2024-05-01", "US", "cdn")]


def places():
    return {each.public_id: (each.country, each.ip) for each in Caller.objects.all()}


def seconds():
    return sorted(Measurement.objects.filter(ok=True).values_list("response_time", flat=True))


def test_a_call_dated_in_the_future_is_stored_once_and_counts_as_now(measure, monkeypatch):
    now = timezone.now()
    ahead = {"timestamp": (now + timedelta(minutes=15)).isoformat()}
    assert measure(("ann", "s", 1), ("ann", "s", -1), **ahead)["stored"] == 2
    assert measure(("ann", "s", 1), ("ann", "s", -1), **ahead)["stored"] == 0
    assert measure(("ann", "s", 1), ("ann", "s", 1), ("bo", "s", 1), **ahead)["stored"] == 2
    assert Measurement.objects.latest("time").time / 1e6 <= timezone.now().timestamp()
    monkeypatch.setattr(timezone, "now", lambda: now + timedelta(hours=1))
    assert measure(("ann", "s", 1), **ahead)["stored"] == 0


def test_a_grown_log_does_not_repeat_its_future_rows(load_rows):
    log = [("ann", "s", 1, "2999-01-01")]
    load_rows("user,service,rt,time", log)
    grown = [*log, ("ann", "s", 1, "2999-01-02")]
    assert "1 stored, 1 unchanged" in load_rows("user,service,rt,time", grown)


@pytest.mark.parametrize("country", ["FR", ""])
@pytest.mark.parametrize("newcomer", ["cy", "ann"])
def test_old_rows_do_not_undo_a_correction(load_rows, api, country, newcomer):
    load_rows(HEADER, LOG)
    assert api("PUT", "callers/ann", {"country": country} if country else {}).status_code == 200
    assert api("PATCH", "services", {"category": "mirror"}, service="s").status_code == 200
    load_rows(HEADER, [*LOG, (newcomer, "t", 1, "2024-05-02", "", "")])
    assert places()["ann"] == (country, "")
    assert Service.objects.get(public_id="s").category == "mirror"


def test_old_rows_over_http_do_not_undo_one_either(measure, api):
    measure(("ann", "s", 1), country="DE", timestamp="2024-05-01")
    api("PATCH", "callers/ann", {"country": "FR"})
    measure(("ann", "s", 1), ("bo", "s", 1), country="DE", timestamp="2024-05-01")
    assert places() == {"ann": ("FR", ""), "bo": ("DE", "")}


def test_the_latest_new_row_says_where_a_caller_is(load_rows):
    load_rows(HEADER, LOG)
    moves = [("ann", "s", 1, "2024-07-01", "JP", ""), ("ann", "s", 1, "2024-06-01", "BR", "")]
    load_rows(HEADER, moves + LOG)
    assert places()["ann"] == ("JP", "")


def test_places_that_are_added_to_old_rows_are_stored(load_rows, ranking):
    load_rows("user,service,rt,time", [row[:4] for row in LOG])
    placed = [(*row[:5], f"10.{n}.0.1") for n, row in enumerate(LOG)]
    for options in (["--dry-run"], []):
        said = load_rows("user,service,rt,time,country,ip", placed, *options)
        assert "0 stored, 2 unchanged" in said
        assert "allers with new details: 2" in said
    assert places() == {"ann": ("DE", "10.0.0.1"), "bo": ("US", "10.1.0.1")}
    assert ranking("basis", country="DE") == [("s", "region")]


@pytest.mark.parametrize("time", ["", "2024-05-01"])
def test_the_same_file_in_another_unit_replaces_its_rows(load_rows, measure, ranking, time):
    measure(("ann", "other", 7), ("bo", "s", 9))
    rows = [("ann", "s", value, time) for value in (5, 5, 5000, -1)] + [("ann", "t", 245, time)]
    load_rows("user,service,rt,time", rows, "--unit", "s")
    assert "another unit: 3" in load_rows("user,service,rt,time", rows, "--unit", "ms", "--dry-run")
    assert seconds() == [5, 5, 7, 9, 245, 5000]
    for _ in range(2):
        load_rows("user,service,rt,time", rows, "--unit", "ms")
        assert seconds() == [0.005, 0.005, 0.245, 5, 7, 9]
    assert Measurement.objects.filter(ok=False).count() == 1
    assert ("t", 0.245, 1) in ranking("prediction", "samples", user="ann")


def test_a_matrix_in_another_unit_replaces_its_cells(command, write):
    for unit in ("ms", "s"):
        command("import_measurements", write("3\t4\n5\t6\n", "times.txt"), "--unit", unit)
    assert seconds() == [3, 4, 5, 6]


def test_a_country_that_does_not_exist_is_refused_everywhere(api, load_rows, console, rebuild):
    row = {"user": "ann", "service": "s", "response_time": 1, "country": "Germny"}
    assert api("POST", "measurements", [row]).status_code == 400
    assert api("PUT", "callers/ann", {"country": "Germny"}).status_code == 400
    assert api("PUT", "services", {"country": "Germny"}, service="s").status_code == 400
    page = console.post("/admin/services/caller/add/", {"public_id": "ann", "country": "Germny"})
    assert page.context["adminform"].errors.keys() == {"country"}
    said = load_rows("user,country", [("ann", "Germny"), ("bo", "Germany")], "--users")
    assert "'Germny' is not a country" in said
    assert places() == {"bo": ("DE", "")}
