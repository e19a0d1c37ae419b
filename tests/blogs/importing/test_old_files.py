"""An old file must not make public what has been taken down since."""

import json
from datetime import timedelta
from email.utils import format_datetime

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from blogrec.models import Content, Post
from tests.blogs import mock_blogs as mock
from tests.blogs.mock_blogs import RECORDS, URLS

SITE = "https://notes.example"


def wordpress(made, posts, site):
    items = "".join(
        f"<item><link>{site}/{number}/</link><title>{title or 'Draft'}</title>"
        f"<post_id>{number}</post_id><post_type>post</post_type>"
        f"<status>{'publish' if title else 'private'}</status></item>"
        for number, title in posts.items()
    )
    return (
        "<rss xmlns:wp='http://wordpress.org/export/1.2/'><channel>"
        f"<link>{site}</link><pubDate>{format_datetime(made)}</pubDate>{items}</channel></rss>"
    )


def blogger(made, posts, site):
    entries = "".join(
        f"<entry><id>post-{number}</id><title>{title}</title>"
        f"<link rel='alternate' href='{site}/{number}/'/></entry>"
        for number, title in posts.items()
        if title
    )
    return (
        f"<feed><id>tag:blogger.com,1999:blog-7.archive</id><updated>{made.isoformat()}</updated>"
        f"<link rel='alternate' href='{site}/'/>{entries}</feed>"
    )


def takeout(made, posts, site):
    entries = "".join(
        f"<entry><id>post-{number}</id><title>{title}</title><updated>{made.isoformat()}</updated>"
        f"<b:type>POST</b:type><b:status>{'LIVE' if title else 'DRAFT'}</b:status>"
        f"<b:filename>/{number}/</b:filename></entry>"
        for number, title in posts.items()
    )
    return (
        "<feed xmlns:b='http://schemas.google.com/blogger/2018'>"
        f"<id>tag:blogger.com,1999:blog-7</id>{entries}</feed>"
    )


def ghost(made, posts, site):
    rows = [
        {"id": number, "slug": number, "title": title, "status": "published" if title else "draft"}
        for number, title in posts.items()
    ]
    meta = {"exported_on": int(made.timestamp() * 1000)}
    return json.dumps({"db": [{"meta": meta, "data": {"posts": rows}}]})


@pytest.fixture(params=[wordpress, blogger, takeout, ghost])
def export(request, command, write):
    """Imports an export made some days ago. A post without a title is not public in it."""

    def run(days_ago, posts, *options, site=SITE):
        content = request.param(timezone.now() - timedelta(days_ago), posts, site)
        file = write(content, "export")
        return command("import_posts", "notes", file, "--site-url", site, *options).err

    return run


def titles():
    return sorted(Post.objects.filter(withdrawn="").values_list("title", flat=True))


def test_an_earlier_export_undoes_nothing_unless_it_is_to_be_restored(export):
    earlier = {1: "Old title", 2: "Taken down", 3: ""}
    export(1, {1: "New title", 2: "", 3: "Published since"})
    assert "--restore" in export(9, earlier)
    assert titles() == ["New title", "Published since"]
    export(9, earlier, "--restore")
    assert titles() == ["Old title", "Taken down"]


def test_only_an_export_made_after_a_withdrawal_undoes_it(export, api):
    posts = {1: "One", 2: "Two"}
    export(9, posts)
    api("DELETE", "blogs/notes/posts", url=URLS[2])
    Post.objects.exclude(withdrawn="").update(withdrawn_at=timezone.now() - timedelta(5))
    for days_ago in (7, -400):
        assert "already withdrawn 1" in export(days_ago, posts)
        assert titles() == ["One"]
    export(3, posts)
    assert titles() == ["One", "Two"]


def test_another_sites_older_export_adds_its_posts(export):
    export(1, {1: "Here"})
    export(9, {2: "There"}, site="https://before.example")
    assert titles() == ["Here", "There"]


def test_an_export_adds_nothing_that_a_later_complete_listing_lacks(export, command, web, listed):
    mock.wordpress(web)
    command("import_posts", "notes", web.url)
    export(1, {99: "Deleted this morning"}, site=web.url)
    assert len(listed()) == 20


@pytest.mark.parametrize(
    "url", [URLS[1], "http://www.notes.example/1?m=1", "https://old.example/1/"]
)
def test_a_file_without_a_date_restores_no_post_by_any_of_its_addresses(notes, load, api, url):
    api("PATCH", "blogs/notes", {"aliases": ["old.example"]})
    api("DELETE", "blogs/notes/posts", url=URLS[1])
    assert "0 stored, 0 unchanged, 1 skipped" in load([RECORDS[1] | {"url": url}]).err
    assert Content.objects.count() == len(titles()) == 19


def test_the_posts_route_and_the_blog_itself_restore_a_post(command, web, api, listed):
    first, second = (post["url"] for post in mock.paged_feed(web)[:2])
    command("import_posts", "notes", web.url)
    for url in (first, second):
        api("DELETE", "blogs/notes/posts", url=url)
    api("POST", "blogs/notes/posts", {"url": first, "title": "Back"})
    assert first in listed() and second not in listed()
    command("import_posts", "notes", web.url)
    assert second in listed()


@pytest.mark.parametrize("restore", [{}, {"restore": "on"}])
def test_an_upload_restores_only_if_it_is_told_to(notes, api, console, run_jobs, listed, restore):
    api("DELETE", "blogs/notes/posts", url=URLS[1])
    file = SimpleUploadedFile("posts.jsonl", json.dumps(RECORDS[1]).encode())
    page = f"/admin/blogrec/blog/{Post.objects.first().blog_id}/import/"
    console.post(page, {"file": file, **restore})
    run_jobs()
    assert (URLS[1] in listed()) == bool(restore)
