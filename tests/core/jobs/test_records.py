from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F

from recsite.core import jobs, tasks
from recsite.core.errors import ConflictError, UserError
from recsite.core.jobs import leases, records
from recsite.core.models import Job
from recsite.core.storage import stored_files
from tests.core.jobs.scripted import failing, script, scripted
from tests.real_site import wait_for

pytestmark = pytest.mark.usefixtures("site")


def let_pass(**time):
    Job.objects.update(finished=F("finished") - timedelta(**time))
    records.delete_old()


def test_a_waiting_job_that_is_cancelled_never_runs_and_loses_its_upload(api, run_jobs):
    job = scripted.enqueue(upload=SimpleUploadedFile("a.csv", b"rows"))
    for _ in range(2):
        jobs.cancel(job)
    assert (run_jobs(), stored_files.exists(job.upload)) == ([], False)
    shown = api("GET", f"jobs/{job.pk}").json()
    assert (shown["state"], shown["error"]) == ("failed", "Cancelled. Its rows stay.")


def test_a_running_job_stops_at_its_next_step_and_keeps_its_count(run_jobs, monkeypatch):
    def cancelled_meanwhile(progress, blog):
        progress.record("stored", 7)
        scripted.cancel(blog="a")
        wait_for(lambda: progress.advance(), seconds=10)

    monkeypatch.setattr(leases, "RENEWAL_SECONDS", 0.01)
    script[:] = [cancelled_meanwhile, lambda progress, blog: {"fetched": blog}]
    for blog in "ab":
        scripted.enqueue(blog=blog)
    outcomes = [(job.state, job.report) for job in run_jobs()]
    assert outcomes == [("cancelled", {"stored": 7}), ("done", {"fetched": "b"})]


def test_a_job_that_must_run_to_its_end_cannot_be_cancelled():
    with pytest.raises(ConflictError, match="cannot be cancelled"):
        jobs.cancel(tasks.clean_up.enqueue())
    assert Job.objects.get().state == "queued"


def test_beat_does_not_ask_at_once_for_what_was_cancelled():
    jobs.cancel(scripted.enqueue(blog="a"))
    scripted.enqueue(blog="b")
    let_pass(minutes=14)
    assert jobs.busy_with("blog", "tests", scripted) == {"a", "b"}
    let_pass(minutes=2)
    assert jobs.busy_with("blog", "tests", scripted) == {"b"}


def test_fridays_failure_can_be_read_on_monday_and_goes_after_a_month(run_jobs):
    script[:] = [failing(UserError("Line 3 is wrong.")), lambda progress, which: {}]
    scripted.enqueue(which=1)
    scripted.enqueue(which=2)
    run_jobs()
    let_pass(days=3)
    assert [job.error for job in Job.objects.all()] == ["Line 3 is wrong."]
    let_pass(days=28)
    assert not Job.objects.exists()


def test_a_failure_loses_its_details_within_a_day_of_an_erasure(run_jobs):
    script[:] = [failing(UserError("Ann's line is wrong."))]
    scripted.enqueue(upload=SimpleUploadedFile("Ann.csv", b"rows"), user="Ann")
    run_jobs()
    jobs.note_erasure("tests")
    let_pass(hours=23)
    [kept] = Job.objects.values()
    assert (kept["state"], kept["title"]) == ("failed", "Scripted")
    assert "Ann" not in str(kept)
