import os
from concurrent.futures import BrokenExecutor

import pytest

from recsite.ml import side_process
from tests.real_site import is_running, wait_for


def test_it_lasts_between_calls_outlives_a_crash_and_ends_when_idle(monkeypatch):
    side = side_process.SideProcess("os")
    first = side.call("getpid")
    assert side.call("getpid") == first != os.getpid()

    with pytest.raises(BrokenExecutor):
        side.call("_exit", 1)
    monkeypatch.setattr(side_process, "IDLE_SECONDS", 0.1)
    second = side.call("getpid")
    assert second != first
    wait_for(lambda: not is_running(second))
