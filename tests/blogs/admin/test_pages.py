from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from blogrec.importing import demo
from blogrec.models import Blog, Post
from blogrec.views import widget
from tests.blogs import mock_blogs as mock
from tests.real_site import wait_for


def blog_page(page="change"):
    return f"/admin/blogrec/blog/{Blog.objects.get().pk}/{page}/"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("https://localhost", "loopback"),
        ("http://[::1]:80", "loopback"),
        ("http://r.example", "plain http"),
    ],
)
def test_an_address_that_readers_cannot_use_is_warned_of(url, cause):
    assert cause in widget.warning_for(url)
    assert widget.warning_for("https://r.example") == ""


def test_the_snippet_is_shown_as_text_with_the_public_address(console, api, settings):
    api("POST", "blogs", {"blog": '"><b>'})
    settings.PUBLIC_URL = "https://r.example"
    response = console.get(blog_page())
    assert response.context["snippet"] == (
        '<script async src="https://r.example/widget.js" data-blog="&quot;&gt;&lt;b&gt;"></script>'
    )
    assert b"&lt;script async" in response.content and b"><b>" not in response.content


def test_an_id_in_use_is_refused(notes, console):
    form = {"public_id": "notes", "source": "https://other.example"}
    assert b"already exists" in console.post("/admin/blogrec/blog/add/", form).content
    assert Blog.objects.get().source == ""


def test_after_a_failed_fetch_a_blogs_page_gives_the_last_good_one(console, command, web, run_jobs):
    mock.paged_feed(web)
    command("import_posts", "notes", web.url, "--no-rebuild")
    Blog.objects.update(fetched=timezone.now() - timedelta(days=3))
    web.routes.clear()
    console.post(blog_page("refresh"))
    assert "A refresh is under way" in console.get(blog_page()).text
    run_jobs()
    shown = console.get(blog_page()).text
    assert "3\xa0days ago, from" in shown and "The last refresh failed" in shown


def test_a_blog_is_given_a_file_changed_and_deleted(console, run_jobs):
    console.post("/admin/blogrec/blog/add/", {"public_id": "notes"})
    file = SimpleUploadedFile("posts.csv", b"url,title,text\nhttp://b.example/a,A,words")
    console.post(blog_page("import"), {"file": file})
    assert run_jobs()[0].report["stored"] == 1
    details = {"method": "hybrid", "refresh_minutes": 5, "aliases": "A.example, b.example"}
    assert (
        b"not an http"
        in console.post(blog_page("settings"), details | {"source": "ftp://a"}).content
    )
    console.post(blog_page("settings"), details)
    assert Blog.objects.get().aliases == "a.example b.example"
    console.post(blog_page("delete"), {"post": "yes"})
    assert not Post.objects.exists()


def test_the_demo_blog_is_served_only_by_the_demo(command, client, settings):
    demo.create()
    assert command("related_posts", "demo", demo.HOME + "catching-a-swarm").rows
    assert client.get("/demo-blog/").status_code == 404
    settings.DEMO = True
    assert b"widget.js" in client.get("/demo-blog/catching-a-swarm").content


@pytest.mark.slow
def test_a_bloggers_journey(real_site, page, web):
    posts = mock.wordpress(web)
    real_site.env["RECSITE_FETCH_ALLOW"] = "127.0.0.1/32"
    real_site.serve("--workers", 1).sign_in(page)
    page.click("#blogs >> text=Add a blog")
    page.fill("[name=public_id]", "notes")
    page.fill("[name=source]", web.url)
    page.click("[name=_save]")
    page.click("text=Go to notes", timeout=120_000)
    page.wait_for_selector("#preview .recsite a")
    assert "loopback" in page.inner_text("#install")

    snippet = page.inner_text("#snippet")
    web.routes["/posts/0/"] = mock.page("Tomatoes", snippet)
    page.goto(posts[0]["url"] + "?utm_source=test")
    page.click(".recsite a")
    assert wait_for(lambda: page.url == posts[1]["url"], seconds=5)
