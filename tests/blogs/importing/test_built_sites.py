"""A generator writes drafts and standing pages into the same folder as its posts."""

import pytest
from django.core.management import CommandError

from blogrec.models import Post
from tests.blogs.mock_blogs import page, sitemap

SITE = "https://b.example"
PROSE = "Tomato seedlings want warmth and light."
PUBLISHED = [f"{SITE}/{name}.html" for name in ("first", "second")]


def atom(urls):
    entries = "".join(
        f"<entry><title>T</title><link href='{url}'/><id>{url}</id>"
        "<published>2020-01-01T00:00:00Z</published></entry>"
        for url in urls
    )
    return f"<feed xmlns='http://www.w3.org/2005/Atom'><link href='{SITE}/'/>{entries}</feed>"


@pytest.fixture
def build(write, command, tmp_path):
    """Adds files to a site that has two posts, and imports it."""

    def run(files):
        posts = {f"{name}.html": page(name, PROSE) for name in ("first", "second")}
        for path, content in ({"index.html": "<title>Notes</title>"} | posts | files).items():
            write(content, f"output/{path}")
        return command("import_posts", "notes", tmp_path / "output", "--site-url", SITE)

    return run


@pytest.mark.parametrize(
    "listing", [{"feeds/all.atom.xml": atom(PUBLISHED)}, {"sitemap.xml": sitemap(PUBLISHED)}]
)
def test_a_sites_own_listing_says_which_pages_are_published(build, listed, listing):
    unlisted = ("drafts/third.html", "hidden.html", "pages/colophon.html")
    build({path: page("Not for readers", PROSE) for path in unlisted} | listing)
    assert sorted(listed()) == PUBLISHED


def test_without_a_listing_drafts_are_still_left_out(build, listed):
    assert "draft 1" in build({"drafts/third.html": page("Third", PROSE)}).err
    assert sorted(listed()) == PUBLISHED


def test_a_feed_of_the_latest_posts_does_not_rule_out_older_ones(build, listed):
    build({"feed.xml": atom(PUBLISHED), "old.html": page("Old", PROSE, date="2015-05-05")})
    assert f"{SITE}/old.html" in listed()


def test_an_alias_page_carries_a_posts_choices_to_its_new_address(build, api, listed):
    build({})
    api("PATCH", "blogs/notes/posts", {"hidden": True}, url=PUBLISHED[0])
    alias = f"<meta http-equiv=refresh content='0; url={SITE}/new.html'>"
    build({"first.html": alias, "new.html": page("first", PROSE)})
    assert sorted(listed()) == [f"{SITE}/new.html", PUBLISHED[1]]
    assert Post.objects.get(hidden=True).url == f"{SITE}/new.html"


def test_a_folder_of_markdown_points_to_related_files(write, command):
    path = write("---\ntitle: A\n---\nText", "content/posts/a.md")
    with pytest.raises(CommandError, match="related_files"):
        command("import_posts", "notes", path.parents[1])
