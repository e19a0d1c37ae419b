import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from recsite.core import limits
from recsite.core.errors import UnavailableError
from recsite.core.models import ApiKey, Change, Counter
from recsite.core.progress import Progress
from recsite.core.snapshots import changes, live, overlay, published, rebuilds


def count(domain, state=None):
    with live.serving(domain.name, state) as model:
        return model["count"][0]


@pytest.fixture
def elsewhere(tally):
    """Runs a function in another thread, beside a model that is open."""

    def run(function, *arguments):
        try:
            return function(*arguments)
        finally:
            connection.close()

    rebuilds.rebuild(tally.name, Progress())
    assert count(tally) == 0
    with ThreadPoolExecutor() as pool:
        yield lambda *call: pool.submit(run, *call)


def test_a_slow_query_in_catching_up_holds_up_no_other_answer(tally, elsewhere, monkeypatch):
    monkeypatch.setattr(overlay, "PATIENCE_SECONDS", 0.01)
    has_read, may_end, read = threading.Event(), threading.Event(), tally.read_changes

    def slow_the_first_time(model, logged):
        update = read(model, logged)
        if not has_read.is_set():
            has_read.set()
            assert may_end.wait(30)
        return update

    tally.read_changes = slow_the_first_time
    earlier = changes.state(tally.name)
    tally.add()
    slow = elsewhere(count, tally)
    assert has_read.wait(30)
    assert count(tally, earlier) == 0
    tally.add()
    assert count(tally) == 2
    may_end.set()
    # What it read is out of date by now, and must not undo the second write.
    assert (slow.result(), count(tally)) == (2, 2)


def test_the_wait_for_a_model_that_is_never_released_ends(tally, elsewhere, monkeypatch):
    monkeypatch.setattr(limits, "LOCK_WAIT_SECONDS", 0.05)
    with live.serving(tally.name), pytest.raises(UnavailableError, match="for the tally model"):
        elsewhere(count, tally).result()


def test_the_wait_for_another_write_ends(tally, elsewhere, api):
    def impatient_write():
        setting = "PRAGMA busy_timeout" if connection.vendor == "sqlite" else "SET lock_timeout"
        connection.cursor().execute(f"{setting} = 50")
        return api("PUT", "users/ann/likes/1")

    with changes.writing("movies"):
        response = elsewhere(impatient_write).result()
    assert (response.status_code, response["Retry-After"]) == (503, "2")
    assert "locked by a long write" in response.json()["detail"]


def test_a_large_snapshot_answers_until_the_refresher_has_opened_the_next(tally, monkeypatch):
    monkeypatch.setattr(live, "OPENED_AHEAD_BYTES", 0)
    rebuilds.rebuild(tally.name, Progress())
    worker, answers = live.Live(tally), []
    old = worker.up_to(changes.state(tally.name))
    rebuilds.rebuild(tally.name, Progress())

    def write_and_ask(_):
        tally.add()
        held = worker.up_to(changes.state(tally.name), is_in_a_hurry=True)
        answers.append((held.model["count"][0], held is old))

    tally.warm_up = write_and_ask
    worker.refresh()
    assert answers == [(1, True)]
    assert (worker.current.snapshot, worker.current.position) == (published.newest(tally.name), 1)


def test_writes_that_a_failover_lost_leave_the_answers(tally):
    rebuilds.rebuild(tally.name, Progress())
    worker = live.Live(tally)
    tally.add()
    worker.refresh()
    for lost in (ApiKey, Change):
        lost.objects.all().delete()
    Counter.objects.update(position=0)
    worker.refresh()
    assert worker.current.model["count"] == [0]
