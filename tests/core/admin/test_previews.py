from datetime import timedelta

import lxml.html
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from blogrec.models import Blog, Post
from recommender.movies.models import Movie, Opinion
from recommender.services.models import Measurement
from recsite.core import tasks
from recsite.core.jobs import records
from recsite.core.models import Job
from recsite.core.storage import data_folder, stored_files

GRADES = "user,movie,grade\nann,1,5\nann,2,1\n"


class Visit:
    """Follows an upload through the console, as a browser would."""

    def __init__(self, client, run_jobs):
        self.client, self.run_jobs = client, run_jobs

    def upload(self, url, content, name="März 東京.csv", **fields):
        file = SimpleUploadedFile(name, content.encode())
        return self.show(self.client.post(url, {"file": file, "preview": ""} | fields))

    def filled(self, button, columns=(), **fields):
        [form] = self.page.xpath("//form[@id='choices']")
        menus = {form.xpath("*//select[@aria-label=$h]/@name", h=h)[0]: to for h, to in columns}
        return dict(form.form_values()) | menus | fields | {button: ""}

    def press(self, button, columns=(), **fields):
        return self.show(self.client.post(self.url, self.filled(button, columns, **fields)))

    def show(self, response):
        if response.status_code == 302:
            self.run_jobs()
            self.url = response.url
            response = self.client.get(self.url)
        self.page = lxml.html.fromstring(response.text)
        return " ".join(" ".join(self.page.xpath("//*[@id='main']//text()")).split())


@pytest.fixture
def visit(console, run_jobs, monkeypatch):
    monkeypatch.setattr("recsite.core.snapshots.rebuilds.finish_import", lambda *_: None)
    return Visit(console, run_jobs)


def uploads():
    return list(data_folder.folder("uploads").iterdir())


def test_a_question_is_answered_on_the_preview_without_a_second_upload(visit):
    asked = visit.upload(reverse("admin:movies_import"), GRADES)
    assert "Choose “Rating” for the column “grade” if it is, or “Ignore” for the column" in asked
    assert not visit.page.xpath("//button[@name='import']")

    preview = visit.press("preview", [("grade", "rating")], scale="5")
    assert "To be stored 2" in preview
    assert "ann 2 1 dislike" in preview
    assert not Opinion.objects.exists()

    done = visit.press("import")
    assert "Import likes from März 東京.csv" in done
    assert "Scale: 5 The column “grade”: read as rating" in done
    assert Opinion.objects.count() == 2
    assert uploads() == []


def test_only_what_was_previewed_is_imported_and_only_once(visit, console):
    visit.upload(reverse("admin:movies_import"), "user,movie,rating\nann,1,5\nann,2,1\n")
    assert "ann 2 like" in visit.press("import", [("rating", "-")])
    assert not Opinion.objects.exists()
    form = visit.filled("import")
    assert console.post(visit.url, form).url == console.post(visit.url, form).url
    assert [job.report["stored"] for job in visit.run_jobs()] == [2]


def test_two_columns_cannot_be_one_field(visit):
    visit.upload(reverse("admin:movies_import"), GRADES)
    assert "“movie” is also read as “Movie”" in visit.press("preview", [("grade", "movie")])
    assert Job.objects.count() == 1


def test_a_unit_is_asked_for_in_the_words_of_the_form(visit):
    calls = "user,service,response_time\na,s,250\na,t,900\n"
    asked = visit.upload(reverse("admin:services_import"), calls, holds="measurements")
    assert "Choose “Seconds” or “Milliseconds” under “Unit of response times”" in asked
    assert "a s 0.25 s worked" in visit.press("preview", unit="ms")
    visit.press("import")
    assert Measurement.objects.count() == 2


def test_an_import_that_failed_is_mended_too_and_leads_back_to_its_blog(visit, console):
    blog = Blog.objects.create(public_id="bees")
    file = SimpleUploadedFile("posts.csv", b"url,title,text\n/a,A,Bees\n")
    failed = visit.show(
        console.post(reverse("admin:blogrec_blog_import", args=[blog.pk]), {"file": file})
    )
    assert "the field “Site URL”" in failed
    preview = visit.press("preview", site_url="https://b.test")
    assert "https://b.test/a A public" in preview
    assert "Go to bees" in visit.press("import")
    assert Post.objects.get().url == "https://b.test/a"


def test_unmatched_films_are_a_table_with_links(visit):
    visit.upload(reverse("admin:movies_import"), "Title,Year,Rating10\nUp,2009,9\n", user="ann")
    visit.press("import")
    page = reverse("admin:movies_movie_change", args=[Movie.objects.get().pk])
    assert visit.page.xpath("//td/a/@href") == [page]


def test_a_file_that_is_left_waiting_is_deleted(visit, monkeypatch):
    monkeypatch.setattr(stored_files, "STRAY_AGE", timedelta(seconds=-1))
    visit.upload(reverse("admin:movies_import"), GRADES, scale="10")
    tasks.delete_local_strays()
    assert len(uploads()) == 1
    Job.objects.update(finished=timezone.now() - timedelta(hours=3))
    tasks.delete_local_strays()
    assert uploads() == []
    visit.show(visit.client.get(visit.url))
    [again] = visit.page.xpath("//a[.='Upload the file again']/@href")
    assert again == reverse("admin:movies_import") + "?scale=10.0"


def test_a_file_can_be_discarded_at_once(visit, console):
    visit.upload(reverse("admin:movies_import"), GRADES)
    console.post(reverse("admin:core_job_discard", args=[Job.objects.get().pk]))
    assert uploads() == []


def test_a_picture_is_refused_as_one_and_is_no_failure_of_the_site(visit, console):
    refusal = visit.upload(reverse("admin:movies_import"), "GIF89a", name="cat.gif")
    assert "refused cat.gif is a picture" in refusal
    assert "cat.gif" not in console.get("/admin/").text
    Job.objects.update(finished=timezone.now() - timedelta(days=1))
    assert records.delete_old() == 1
