import gzip
import io
import json
import shutil

import pytest
from django.core.management import CommandError

from blogrec.constants import BLOGS
from blogrec.models import Blog, Content, Post
from recsite.core import domains
from recsite.core.management.output import write_table
from tests.blogs import mock_blogs as mock
from tests.blogs.importing.formats.test_documents import blogger_export, takeout, takeout_settings
from tests.blogs.mock_blogs import RECORDS, URLS, related

SAMPLES = {
    "atom-linkblog.xml": 48,
    "blogger-export.xml": 2,
    "blogger-feed.json": 2,
    "blogger-public-feed.atom": 25,
    "blogger-takeout": 2,
    "feed-named-atom.atom": 12,
    "ghost-api-posts.json": 1,
    "ghost-export-3.x.json": 7,
    "ghost-export-5.x.json": 7,
    "jsonfeed.json": 20,
    "rss2-gb2312.xml": 20,
    "rss2-medium.xml": 10,
    "rss2-untitled-items.xml": 48,
    "rss2-wordpress.xml": 8,
    "wordpress-rest-embed-single.json": 1,
    "wordpress-wxr.xml": 55,
}


def test_real_files_give_their_public_posts_and_are_safe_to_repeat(command, datasets):
    for name, count in SAMPLES.items():
        site_url = ["--site-url", "https://g.example"] if "ghost-export" in name else []
        arguments = ["import_posts", name, datasets.parent / "samples/blogs" / name, *site_url]
        command(*arguments)
        assert f"0 stored, {count} unchanged" in command(*arguments).err, name
        assert len(command("list_posts", name).rows) == count, name


def test_bad_lines_are_reported_and_good_ones_kept(command, write, listed):
    lines = [json.dumps(RECORDS[0]), "{oops", '{"url": "javascript:x"}', "", json.dumps(RECORDS[1])]
    report = command("import_posts", "notes", write("\n".join(lines), "p.jsonl")).err
    assert "line 2: not JSON" in report and "line 3: url 'javascript:x'" in report
    assert listed() == URLS[:2]


@pytest.mark.parametrize(
    "content",
    ["", "just words", "<html><p>Hi", '{"a": 1}', "url,title\nhttp://a.example,T", "[" * 99_999],
)
def test_a_file_without_posts_fails_and_creates_no_blog(command, write, content):
    with pytest.raises(CommandError):
        command("import_posts", "notes", write(content, "posts"))
    assert not Blog.objects.exists()


def test_a_gzip_bomb_is_refused(command, write):
    bomb = gzip.compress(b"<rss>" + b" " * 70_000_000)
    with pytest.raises(CommandError, match="unpacks to"):
        command("import_posts", "notes", write(bomb, "feed.xml.gz"))


def test_a_table_as_a_spreadsheet_saves_it(command, write):
    table = "My posts\n\nLink;Title;Date;Labels;Content\n"
    table += 'http://a.example/1;\'=Café;31/01/2020;"a, b";<p>x\n'
    command("import_posts", "notes", write(table.encode("cp1252"), "posts.csv"))
    assert json.loads(command("list_posts", "notes", "--format", "json").out) == {
        "url": "http://a.example/1",
        "title": "=Café",
        "date": "2020-01-31T00:00:00+00:00",
        "tags": ["a", "b"],
    }


def test_an_exported_table_imports_as_the_same_posts(load, command, write):
    html = "<p>a &lt; <a href='/1/'>b c</a> d</p><pre>x & y</pre>"
    load(
        [*RECORDS, {"url": "https://notes.example/x", "title": "-", "html": html, "tags": ["a,b"]}]
    )
    write_table(domains.named(BLOGS).exports()["posts-notes"](), out := io.StringIO(), "csv")
    command("import_posts", "copy", write(out.getvalue()))

    def stored(blog):
        fields = (
            "url",
            "title",
            "date",
            "tags",
            "content__code",
            "content__links",
            "content__text",
        )
        rows = Post.objects.filter(blog__public_id=blog).order_by("url").values_list(*fields)
        return [(*row[:-1], row[-1].split()) for row in rows]

    assert stored("copy") == stored("notes")


def test_a_post_that_becomes_a_draft_goes_and_can_be_restored(notes, load, api):
    assert "Withdrawn: 1" in load([RECORDS[1] | {"status": "draft"}]).err
    assert URLS[1] not in related(api, URLS[0])
    load([RECORDS[1]], "--restore")
    assert URLS[1] in related(api, URLS[0])


def test_a_members_only_post_is_known_by_its_title_alone(load):
    load([RECORDS[0] | {"visibility": "paid"}, RECORDS[1] | {"visibility": "paid", "title": ""}])
    assert list(Content.objects.values_list("text", flat=True)) == ["", ""]
    assert sorted(Post.objects.values_list("title", flat=True)) == ["", RECORDS[0]["title"]]


def test_a_blog_that_moves_to_https_keeps_one_copy_of_each_post(load, listed):
    load([RECORDS[0] | {"url": "http://www.notes.example/0"}])
    load([RECORDS[0]])
    assert listed() == URLS[:1]


def test_a_draft_without_an_address_is_found_by_its_id(command, write, listed):
    public = blogger_export().replace("<app:draft>yes", "<app:draft>no")
    command("import_posts", "notes", write(public, "a.xml"))
    draft = blogger_export().replace("href='https://b.example/1'", "").replace(".archive", "")
    command("import_posts", "notes", write(draft, "b.xml"))
    assert listed() == ["https://b.example/2"]


def test_a_takeout_zip_is_read_without_its_comments(command, write, tmp_path, listed):
    write(takeout(), "t/Blogger/Blogs/Soups/feed.atom")
    write(takeout_settings(), "t/Blogger/Blogs/Soups/settings.csv")
    write(takeout("/comment.html"), "t/Blogger/Comments/Soups/feed.atom")
    write("<p>Your data", "t/archive_browser.html")
    command("import_posts", "notes", shutil.make_archive(tmp_path / "t", "zip", tmp_path / "t"))
    assert listed() == ["https://soups.blogspot.com/2020/01/soup.html"]


def test_a_built_site_gives_its_posts_and_is_a_complete_listing(
    command, write, tmp_path, listed, load
):
    for number, post in enumerate(RECORDS[:3]):
        write(mock.page(post["title"], post["text"]), f"public/{number}/index.html")
    for other in ("index.html", "404.html", "tags/bees/index.html"):
        write(mock.page("Other", RECORDS[9]["text"]), f"public/{other}")
    write(mock.page("Uses", RECORDS[9]["text"], date=""), "public/uses/index.html")
    write('<meta http-equiv="refresh" content="0; url=/0/">', "public/old/index.html")
    with pytest.raises(CommandError, match="--site-url"):
        command("import_posts", "notes", tmp_path / "public")
    command("import_posts", "notes", tmp_path / "public", "--site-url", "https://notes.example")
    assert listed() == URLS[:3]
    assert Post.objects.get(url=URLS[0]).title == RECORDS[0]["title"]

    load(RECORDS[5:6])
    shutil.rmtree(tmp_path / "public/1")
    command("import_posts", "notes", shutil.make_archive(tmp_path / "s", "zip", tmp_path, "public"))
    assert listed() == [URLS[0], URLS[2], URLS[5]]

    write(mock.page(RECORDS[1]["title"], RECORDS[1]["text"]), "public/1/index.html")
    command("import_posts", "notes", tmp_path / "public")
    assert listed() == [*URLS[:3], URLS[5]]


def test_text_that_no_database_could_hold_is_cleaned(load):
    load([{"url": URLS[0], "title": "a\0b\ud800" * 900, "html": "<p>\0\ud800", "tags": ["\0"]}])
    assert Post.objects.get().title == "ab" * 250


@pytest.mark.parametrize(("source", "hints"), [("notes.example/blog", True), ("posts.csv", False)])
def test_an_address_without_its_scheme_is_not_taken_for_a_missing_file(command, source, hints):
    with pytest.raises(CommandError) as raised:
        command("import_posts", "notes", source)
    assert (f"https://{source}" in str(raised.value)) == hints
