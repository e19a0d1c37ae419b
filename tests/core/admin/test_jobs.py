from datetime import timedelta

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from recommender.movies import tasks
from recsite.core.jobs import records
from recsite.core.models import Job
from recsite.core.snapshots import rebuilds


def page_of(job, action="change"):
    return reverse(f"admin:core_job_{action}", args=[job.pk])


def test_an_import_can_be_cancelled_and_says_what_stays(console):
    job = tasks.import_likes.enqueue(SimpleUploadedFile("a.csv", b"user,movie\na,1\n"))
    assert "The rows stored so far stay" in console.get(page_of(job)).text
    page = console.post(page_of(job, "cancel"), follow=True).text
    assert "Cancelled. The rows stored so far stay" in page
    assert "Upload the file again" in page
    assert console.post(page_of(job, "retry")).status_code == 409


def test_fridays_failure_is_there_on_monday_and_can_be_tried_again(console):
    job = rebuilds.full_build.enqueue(domain="movies")
    friday = timezone.now() - timedelta(days=3)
    Job.objects.update(state="failed", error="No space left", created=friday, finished=friday)
    records.delete_old()
    for url in "/admin/", reverse("admin:core_job_changelist"):
        assert page_of(job) in console.get(url).text
    assert "Try again" in console.get(page_of(job)).text
    console.post(page_of(job, "retry"))
    assert Job.objects.get(state="queued").arguments == {"domain": "movies"}


def test_a_build_shows_its_sizes_and_none_of_its_internals(console, api):
    api("PUT", "users/ann/likes/1")
    job = rebuilds.full_build.enqueue(domain="movies")
    Job.objects.update(state="done", report={"likes": 1234, "checksum": 2459581479})
    page = console.get(page_of(job)).text
    assert "1,234" in page
    assert "checksum" not in page.lower()
