"""A recommender has one build at a time, which all who wait for it share."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from recsite.core import jobs
from recsite.core.errors import UserError
from recsite.core.jobs.worker import TableQueue
from recsite.core.models import Job
from recsite.core.progress import Progress
from recsite.core.snapshots import backlog, live, rebuilds
from tests.real_site import wait_for


class Site:
    """Its first build goes on until `release` is set."""

    def __init__(self, tally, pool):
        self.tally, self.pool = tally, pool
        self.release, self.builds = threading.Event(), 0
        build = tally.build

        def held_build(progress):
            built = build(progress)
            if progress:
                self.builds += 1
                assert self.release.wait(30)
            return built

        tally.build = held_build

    def start(self, operation):
        """Returns once the operation is building, or waiting for its turn."""
        progress = Progress()

        def run():
            try:
                return operation(self.tally.name, progress)
            finally:
                connection.close()

        future = self.pool.submit(run)
        wait_for(lambda: self.builds and progress.label)
        return future


@pytest.fixture
def building(tally):
    with ThreadPoolExecutor(8) as pool:
        site = Site(tally, pool)
        tally.add(needs_rebuild=True)
        site.first = site.start(rebuilds.rebuild)
        yield site
        site.release.set()


def test_those_who_wrote_during_a_build_share_the_next(building, tally):
    building.tally.add(needs_rebuild=True)
    queued = rebuilds.full_build.enqueue(domain=tally.name)
    waiting = [building.start(each) for each in (rebuilds.rebuild, rebuilds.rebuild_if_asked) * 2]
    jobs.run(str(queued.pk))
    assert (building.builds, TableQueue(jobs.LONG).waiting()) == (1, [])
    building.release.set()
    for each in waiting:
        each.result(30)
    assert building.builds == 2
    with live.serving(tally.name) as model:
        assert model["count"][0] == 2


def test_a_build_that_began_after_an_import_is_enough_for_it(building):
    waiting = building.start(rebuilds.rebuild_if_asked)
    building.release.set()
    waiting.result(30)
    assert building.builds == 1


def test_a_cancelled_build_publishes_nothing_and_tells_who_waits(building, tally):
    jobs.cancel(Job.objects.get())
    building.release.set()
    with pytest.raises(UserError, match="All data stays stored"):
        building.first.result(30)
    assert backlog.lacks_an_import(tally.name)


def test_a_command_does_not_wait_for_a_build_whose_process_died(tally):
    rebuilds.full_build.enqueue(domain=tally.name)
    Job.objects.update(state="running", lease_until=timezone.now() - timedelta(seconds=1))
    rebuilds.rebuild(tally.name, Progress())
    assert Job.objects.filter(state="done").count() == 1
