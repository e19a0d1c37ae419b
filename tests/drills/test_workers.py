"""Real workers, with no broker."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest

from tests.drills.sleepy_site import SleepySite
from tests.real_site import is_running, wait_for

pytestmark = pytest.mark.drill
quick = pytest.mark.slow

SPIN = "import time\nend = time.time() + 1800\nwhile time.time() < end: pass"


@pytest.fixture
def site(tmp_path):
    with SleepySite(tmp_path) as sleepy:
        yield sleepy


def process_of_job(site, place):
    return int(wait_for(lambda: site.jobs()[place]["step"], pause=0.5))


def test_hundreds_of_long_jobs_run_on_a_saturated_machine(site):
    site.enqueue(*[0] * 300)
    with ExitStack() as stack:
        for _ in range(os.process_cpu_count()):
            spinner = stack.enter_context(subprocess.Popen([sys.executable, "-c", SPIN]))
            stack.callback(spinner.kill)
        site.serve("--workers", 2)

        def all_are_done():
            assert site.api("PUT", "users/ann/likes/1").ok
            return site.count("done", 1) == 300

        wait_for(all_are_done, seconds=1_500, pause=10)
    assert len({job["report"]["process"] for job in site.jobs()}) > 250
    assert "Restarting" not in site.log


@quick
def test_long_jobs_run_beside_slow_fetches_and_can_be_cancelled_or_killed(site):
    site.enqueue(*[600] * 40, kind="fetch")
    site.enqueue(600, 600, 0)
    site.serve("--only", "worker", ready=False)
    cancelled, killed = (process_of_job(site, place) for place in (0, 1))
    # Only this process forks, so it must have no thread that could hold a lock.
    assert psutil.Process(site.server.pid).num_threads() == 1

    site.shell("from __main__ import sleep; sleep.cancel(number=0)")
    wait_for(lambda: not is_running(cancelled) and site.count("done", 1) == 1, pause=0.5)

    os.kill(killed, signal.SIGKILL)
    resend = "from recsite.core.jobs import records; records.resend_overdue()"
    wait_for(lambda: site.shell(resend) and site.count("running", 2) == 1, seconds=15, pause=0.5)
    assert [job["state"] for job in site.jobs("Fetch")] == ["running"] * 16 + ["queued"] * 24


def test_an_idle_worker_gives_its_memory_back_and_still_takes_jobs(site):
    site.enqueue(0, kind="fetch")
    site.serve("--only", "worker", ready=False)
    first = wait_for(lambda: site.jobs("Fetch")[0]["report"], pause=1)["process"]
    wait_for(lambda: not is_running(first), seconds=90, pause=1)
    site.enqueue(0, kind="fetch")
    wait_for(lambda: site.jobs("Fetch")[1]["report"], seconds=10, pause=1)
    assert site.log == ""
