import errno
from datetime import timedelta

import numpy as np
import pytest
from django.db.models import F

from recsite.core.errors import UnavailableError
from recsite.core.jobs import schedule
from recsite.core.models import Change, Job, Snapshot
from recsite.core.progress import Progress
from recsite.core.snapshots import array_file, changes, live, published, rebuilds
from recsite.core.storage import stored_files


def count(domain):
    with live.serving(domain.name) as model:
        return model["count"][0]


def build(domain):
    rebuilds.rebuild(domain.name, Progress())
    return stored_files.local_path(published.newest(domain.name).file)


def due(domain, run_jobs, age=timedelta()):
    """How many builds beat starts, once the log is this much older."""
    Change.objects.update(created=F("created") - age)
    schedule.run_due()
    return sum(job.domain == domain.name for job in run_jobs())


def flip_a_bit(path):
    with path.open("r+b") as file:
        file.seek(array_file.ALIGNMENT)
        file.write(b"\x7f")


DAMAGE = [flip_a_bit, lambda path: path.write_bytes(b""), lambda path: path.unlink()]


def test_arrays_come_back_equal_aligned_and_read_only(tmp_path):
    arrays = {
        "bytes": np.arange(3, dtype=np.uint8),
        "grid": np.arange(6.0).reshape(2, 3).T,
        "none": np.zeros((0, 4), np.int32),
        "one": np.array(7),
    }
    mapped = array_file.MappedArrays(tmp_path / "a", array_file.write(tmp_path / "a", arrays))
    for name, array in mapped.arrays.items():
        np.testing.assert_array_equal(array, arrays[name], strict=True)
        assert not array.flags.writeable
    assert mapped.arrays["grid"].ctypes.data % 64 == 0


def test_with_no_snapshot_the_site_is_not_ready_and_builds_one(tally, client, run_jobs):
    tally.add()
    response = client.get("/readyz")
    assert (response.status_code, response["Retry-After"]) == (503, "2")
    assert client.get("/healthz").status_code == 200
    run_jobs()
    assert client.get("/readyz").status_code == 200
    assert count(tally) == 1


def test_two_snapshots_are_kept_with_the_changes_that_the_older_lacks(tally):
    paths = []
    for _ in range(3):
        tally.add()
        paths.append(build(tally))
    assert [path.exists() for path in paths] == [False, True, True]
    assert list(Change.objects.values_list("position", flat=True)) == [3]


@pytest.mark.parametrize("damage", DAMAGE)
def test_the_older_snapshot_serves_while_a_damaged_one_is_replaced(tally, run_jobs, damage):
    build(tally)
    tally.add()
    damage(build(tally))
    assert count(tally) == 1
    assert [job.state for job in run_jobs()] == ["done"]
    assert published.open_arrays(published.newest(tally.name)).arrays["count"] == [1]


@pytest.mark.parametrize("damage", DAMAGE[:2])
def test_a_snapshot_damaged_while_it_serves_gives_no_wrong_answer(tally, run_jobs, damage):
    path = build(tally)
    assert count(tally) == 0
    damage(path)
    with pytest.raises(UnavailableError):
        count(tally)
    run_jobs()
    assert count(tally) == 0


def test_a_snapshot_of_another_format_is_rebuilt(tally, run_jobs):
    build(tally)
    tally.version = 2
    with pytest.raises(UnavailableError):
        count(tally)
    run_jobs()
    assert count(tally) == 0


def test_a_slow_build_cannot_take_an_import_out_of_the_answers(tally):
    slow, position = tally.build(Progress()), changes.state(tally.name).position
    tally.add(needs_rebuild=True)
    path = build(tally)
    published.publish(tally, slow, position, Progress())
    assert count(tally) == 1
    assert list(path.parent.iterdir()) == [path]


def test_a_full_disk_fails_the_build_and_leaves_nothing_behind(tally, run_jobs, monkeypatch):
    path = build(tally)

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(array_file.os, "fsync", full)
    rebuilds.full_build.enqueue(domain=tally.name)
    assert [(job.state, job.error) for job in run_jobs()] == [("failed", "No space left on device")]
    assert list(path.parent.iterdir()) == [path]


def test_beat_folds_changes_that_are_many_or_old(tally, run_jobs):
    tally.compaction_size = 2
    assert due(tally, run_jobs) == 1
    tally.add()
    assert due(tally, run_jobs) == 0
    tally.add()
    assert due(tally, run_jobs) == 1
    tally.add()
    assert due(tally, run_jobs, age=tally.compaction_age) == 1
    assert published.newest(tally.name).position == 3


def test_beat_builds_an_import_once_it_has_gone_quiet(tally, run_jobs):
    build(tally)
    tally.add(needs_rebuild=True)
    assert (due(tally, run_jobs), count(tally)) == (0, 0)
    assert (due(tally, run_jobs, age=rebuilds.IMPORT_SILENCE), count(tally)) == (1, 1)


def test_on_a_quiet_site_a_change_still_leaves_the_log_and_every_older_file(tally, run_jobs):
    first = build(tally)
    tally.add()
    build(tally)
    assert due(tally, run_jobs, age=rebuilds.ERASURE_AGE) == 1
    assert not first.exists()
    assert not Change.objects.exists()
    assert due(tally, run_jobs) == 0


def test_requests_for_one_rebuild_share_a_job(tally):
    for _ in range(3):
        rebuilds.full_build.enqueue(domain=tally.name)
    assert (Job.objects.count(), Snapshot.objects.count()) == (1, 0)
