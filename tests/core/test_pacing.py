import signal
from types import SimpleNamespace

import pytest
from django.db import transaction

from recsite.core.jobs import pacing


@pytest.fixture
def machine(monkeypatch):
    """Two cores, with a clock that only sleeping and the test can move."""
    machine = SimpleNamespace(now=0.0, used=0.0, busy_until=0.0)

    def sleep(seconds):
        machine.now += seconds

    clock = SimpleNamespace(
        monotonic=lambda: machine.now, process_time=lambda: machine.used, sleep=sleep
    )
    monkeypatch.setattr(pacing, "time", clock)
    monkeypatch.setattr(pacing.os, "cpu_count", lambda: 2)
    monkeypatch.setattr(
        pacing.psutil, "cpu_percent", lambda: 100 * (machine.now <= machine.busy_until)
    )
    return machine


@pytest.mark.parametrize(
    ("own_seconds", "busy_until", "rest"),
    [(0.5, 100, pacing.REST_PER_SECOND_OF_WORK), (0.5, 3, 2), (0.5, 0, 0), (2, 1, 0)],
    ids=["busy", "busy for a while", "idle", "busy with this work alone"],
)
def test_work_rests_only_while_others_need_the_machine(machine, own_seconds, busy_until, rest):
    pace = pacing.Pace(pacing.time.process_time)
    machine.now, machine.used, machine.busy_until = 1, own_seconds, busy_until
    pace.give_way()
    assert machine.now == pytest.approx(1 + rest, abs=1.1 * pacing.TURN_SECONDS * bool(rest))


def test_a_build_never_rests_inside_a_transaction(transactional_db, monkeypatch):
    rests = []
    monkeypatch.setattr(pacing, "_is_background", True)
    monkeypatch.setattr(pacing.signal, "setitimer", lambda *_: None)
    monkeypatch.setattr(pacing.Pace, "give_way", lambda _: rests.append(1))
    with pacing.in_turns():
        with transaction.atomic():
            signal.raise_signal(signal.SIGALRM)
        assert not rests
        signal.raise_signal(signal.SIGALRM)
    signal.raise_signal(signal.SIGALRM)
    assert rests == [1]
