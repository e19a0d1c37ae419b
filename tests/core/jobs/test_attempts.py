import os
from datetime import timedelta
from itertools import pairwise

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError
from django.utils import timezone

from recsite.core import jobs, tasks
from recsite.core.errors import UserError
from recsite.core.jobs import kinds, leases, records
from recsite.core.models import Job
from recsite.core.storage import stored_files
from tests.core.jobs.scripted import expire_leases, failing, script, scripted
from tests.real_site import wait_for

pytestmark = pytest.mark.usefixtures("site")


def test_a_job_runs_once_however_often_its_message_comes(api):
    script[:] = [lambda progress, number: {"double": 2 * number}]
    job = scripted.enqueue(number=21)
    assert api("GET", f"jobs/{job.pk}").json()["state"] == "queued"
    for _ in range(2):
        jobs.run(str(job.pk))
    shown = api("GET", f"jobs/{job.pk}").json()
    assert (shown["state"], shown["progress"], shown["report"]) == ("done", 1, {"double": 42})


def test_progress_is_saved_while_the_job_runs(run_jobs, monkeypatch):
    def halfway(progress):
        progress.step("Counting", total=4)
        progress.advance(2)
        wait_for(Job.objects.filter(step="Counting", progress=0.5).exists, seconds=10)
        return {}

    monkeypatch.setattr(leases, "RENEWAL_SECONDS", 0.01)
    script[:] = [halfway]
    scripted.enqueue()
    assert [job.state for job in run_jobs()] == ["done"]


def test_a_mistake_is_shown_and_a_bug_is_not(run_jobs):
    script[:] = [failing(UserError("Line 3 is wrong.")), failing(KeyError("a secret"))]
    scripted.enqueue(which=1)
    scripted.enqueue(which=2)
    assert [job.error for job in run_jobs()] == [
        "Line 3 is wrong.",
        "An unexpected KeyError. The worker's log has the details.",
    ]


def test_an_outage_is_retried_with_its_upload_and_finally_given_up(run_jobs):
    script[:] = [failing(OperationalError("down"))] * records.MOST_ATTEMPTS
    job = scripted.enqueue(upload=SimpleUploadedFile("a.csv", b"rows"))
    for _ in range(records.MOST_ATTEMPTS):
        assert stored_files.exists(job.upload)
        assert len(run_jobs()) == 1
        expire_leases()
    job.refresh_from_db()
    assert (job.state, job.error) == ("failed", "Given up after 5 attempts: down")
    assert not stored_files.exists(job.upload)


def test_counts_stay_true_when_a_job_is_run_again(run_jobs):
    def interrupted(stored):
        def run(progress):
            progress.record("stored", stored)
            progress.record("deleted", 1)
            raise OperationalError

        return run

    last = {"stored": 10, "unchanged": 90, "deleted": 1}
    script[:] = [interrupted(50), interrupted(35), lambda progress: last]
    scripted.enqueue()
    for _ in range(3):
        [job] = run_jobs()
        expire_leases()
    assert job.report == {"stored": 95, "unchanged": 5, "deleted": 3}


def test_a_worker_that_lost_its_lease_may_not_publish(run_jobs):
    published = []

    def overtaken(progress):
        expire_leases()
        run_jobs()
        progress.confirm()
        published.append("late")

    script[:] = [overtaken, lambda progress: {"by": "the second worker"}]
    scripted.enqueue()
    assert [job.report for job in run_jobs()] == [{"by": "the second worker"}]
    assert published == []


def test_an_upload_keeps_its_name_but_not_its_path(run_jobs):
    script[:] = [lambda progress, path: {path.name: path.read_text()}]
    scripted.enqueue(upload=SimpleUploadedFile("../März 東京.csv", b"rows"))
    assert run_jobs()[0].report == {"März 東京.csv": "rows"}


def test_old_jobs_and_stray_files_are_cleaned_up(run_jobs):
    old = timezone.now() - timedelta(days=1)
    waiting = scripted.enqueue(upload=SimpleUploadedFile("a.csv", b"rows"))
    Job.objects.update(state="running")
    Job.objects.create(state="done", finished=old, lease_until=old)
    paths = [stored_files.local_path(name) for name in (waiting.upload, "uploads/x", "snapshots/x")]
    for path in paths:
        path.touch()
        os.utime(path, (old.timestamp(), old.timestamp()))
    for _ in range(2):
        tasks.delete_local_strays()
        tasks.request_clean_up()
        run_jobs()
    assert sorted(Job.objects.values_list("title", flat=True)) == ["Clean up", "Scripted a.csv"]
    assert [path.exists() for path in paths] == [True, False, False]


def test_a_job_that_waits_long_is_sent_ever_more_rarely(monkeypatch):
    start, sent = timezone.now(), []
    scripted.enqueue()
    monkeypatch.setattr(kinds, "send", lambda job: sent.append(second))
    for second in range(0, 3_600, 5):
        monkeypatch.setattr(timezone, "now", lambda at=second: start + timedelta(seconds=at))
        records.resend_overdue()
    assert sent[:2] == [25, 50]
    assert len(sent) < 25
    assert max(later - earlier for earlier, later in pairwise(sent)) == 305


def test_a_report_or_an_error_may_quote_any_text(run_jobs):
    script[:] = [lambda progress, which: {"a\0": ["b\0\udc80"]}, failing(UserError("c\0"))]
    scripted.enqueue(which=1)
    scripted.enqueue(which=2)
    assert [(job.report, job.error) for job in run_jobs()] == [
        ({"a\ufffd": ["b\ufffd\ufffd"]}, ""),
        ({}, "c\ufffd"),
    ]
