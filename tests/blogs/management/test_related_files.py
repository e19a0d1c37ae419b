import io
import json
import subprocess
import sys

import pytest
from django.core.management import CommandError, call_command

from tests.blogs.mock_blogs import RECORDS, URLS, related
from tests.real_site import ROOT

NAMES = [f"posts/{number:02}.md" for number in range(len(RECORDS))]
LIKE_THE_FIRST = "Tomato seeds sprout in seed compost by the boiler, and leggy seedlings follow."
DATED = "title: Tomato seeds\ndate: 2020-01-01"


def yaml(settings, text=LIKE_THE_FIRST):
    return f"---\n{settings}\n---\n{text}\n"


@pytest.fixture
def relate(tmp_path, write):
    """Ranks twenty posts and the given files, with no database in reach."""
    for name, post in zip(NAMES, RECORDS, strict=True):
        settings = "\n".join(f"{key}: {post[key]}" for key in ("title", "date", "tags"))
        write(yaml(settings, post["text"]), f"content/{name}")

    def run(files=None, *options, folder="content"):
        for name, content in (files or {}).items():
            write(content, f"{folder}/{name}")
        out, err = io.StringIO(), io.StringIO()
        call_command("related_files", str(tmp_path / folder), *options, stdout=out, stderr=err)
        run.said = err.getvalue()
        return json.loads(out.getvalue())

    return run


def test_the_lists_are_those_of_the_same_posts_on_a_server(relate, notes, api):
    name_of = dict(zip(URLS, NAMES, strict=True))
    served = {name_of[url]: [name_of[each] for each in related(api, url)] for url in URLS}
    assert relate() == served and served[NAMES[0]][0] == NAMES[1] and served[NAMES[-1]] == []
    assert relate({}, "--limit", "2") == {name: others[:2] for name, others in served.items()}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.md", yaml(DATED)),
        ("x.md", "\ufeff" + yaml(DATED).replace("\n", "\r\n")),
        ("x.md", "\n" + yaml("Title: 1984\nDate: Jan 5 2020\ndraft: false\ntags:\nstatus: ripe")),
        ("x.md", f"+++\ntitle = 'A'\ndate = 2020-01-01T10:00:00Z\n+++\n{LIKE_THE_FIRST}"),
        ("x.md", f'{{"title": "A", "date": "2020-01-01", "tags": null}}\n{LIKE_THE_FIRST}'),
        ("x.md", f"Title: A\nDate: 2020-01-01 10:20\nStatus: published\n\n{LIKE_THE_FIRST}"),
        ("x.md", f"# Tomato seeds\n\n{LIKE_THE_FIRST}"),
        ("x.md", yaml("date: 2999-01-01\npublishDate: 2020-01-01")),
        ("x.md", yaml("date: Last Modified")),
        ("search.md", yaml(DATED)),
        ("種 🌱/index.markdown", yaml(DATED)),
        ("x.mdx", yaml("pubDate: 'Jul 08 2022'")),
    ],
)
def test_a_post_may_be_written_for_any_generator(relate, name, content):
    assert NAMES[0] in relate({f"posts/{name}": content})[f"posts/{name}"]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("posts/x.md", yaml("draft: true # for now"), "draft"),
        ("posts/x.md", yaml("Draft: 'yes'"), "draft"),
        ("posts/x.md", "+++\ndraft = true\n+++\nText", "draft"),
        ("posts/x.md", '{\n  "draft": true\n}\nText', "draft"),
        ("posts/x.md", yaml("published: false"), "draft"),
        ("posts/x.md", "Title: A\nStatus: Draft\n\nText", "draft"),
        ("_drafts/x.md", yaml(DATED), "draft"),
        ("posts/x.md", yaml("date: 2999-01-01 10:00:00 -0800"), "scheduled"),
        ("posts/x.md", yaml("date: 2020-01-01\npublishDate: 2999-01-01T00:00:00Z"), "scheduled"),
        ("posts/x.md", "+++\ndate = 2999-01-01\n+++\nText", "scheduled"),
        ("posts/2999-1-1-x.md", yaml("title: A"), "scheduled"),
        ("posts/x.md", yaml("expiryDate: 2020-01-01"), "expired"),
        ("posts/x.md", yaml("build: {list: never}"), "unlisted"),
        ("posts/x.md", yaml("eleventyExcludeFromCollections: true"), "unlisted"),
        ("posts/_index.md", yaml(DATED), "other page"),
        ("index.md", yaml(DATED), "other page"),
        ("about/index.md", yaml(DATED), "other page"),
        ("uses.md", yaml("title: Uses"), "other page"),
    ],
)
def test_what_is_not_a_published_post_is_left_out_and_counted(relate, name, content, reason):
    assert list(relate({name: content})) == NAMES
    assert f"Left out: {reason} 1" in relate.said


def test_a_section_passes_its_settings_to_pages_that_lack_their_own(relate):
    files = {
        "ideas/_index.md": yaml("cascade:\n  draft: true"),
        "ideas/A.md": yaml(DATED),
        "ideas/deep/b.md": yaml(DATED),
        "ideas/c.md": yaml(f"{DATED}\ndraft: false"),
    }
    assert list(relate(files)) == ["ideas/c.md", *NAMES]


def test_shortcodes_and_addresses_relate_no_posts(relate):
    markup = (
        '{{< gallery folder="holiday/beach" theme="polaroid" >}} {% include signup/banner.html %}\n'
        "![](/pictures/holiday/beach.png) [→](https://shop.example/affiliate/basket)\n"
    )
    texts = {"posts/a.md": "Knitting woollen socks.", "posts/b.md": "Chess openings explained."}
    for extra, is_related in ((markup, False), ("A holiday at the beach. ", True)):
        lists = relate({name: yaml("", extra + text) for name, text in texts.items()})
        assert lists["posts/a.md"] == ["posts/b.md"] * is_related


def test_translations_stay_in_their_own_edition(relate):
    copies = {
        name.replace(".md", ".de.md"): yaml(f"date: {post['date']}", f"Bald mehr. {post['text']}")
        for name, post in zip(NAMES[:5], RECORDS, strict=False)
    }
    lists = relate(copies)
    assert all(lists[name] for name in copies)
    assert all((name in copies) == (other in copies) for name in lists for other in lists[name])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (yaml("draft: true\ntitle: A: B"), "line 3: its front matter is not YAML"),
        ("+++\n\ntitle = A\n+++\n", r"not TOML: Invalid value (at line 3"),
        ("---\ndraft: true\nText", "no closing ---"),
        (yaml("- a list"), "not a list of names and values"),
        (yaml("draft: true").encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_may_be_a_draft(relate, content, message):
    assert list(relate({"posts/x.md": content})) == NAMES
    assert "posts/x.md line" in relate.said and message in relate.said
    with pytest.raises(CommandError, match="could be read"):
        relate({"x.md": content}, folder="alone")


def test_folders_with_few_posts_or_none(relate):
    assert relate({"a.md": yaml("draft: true")}, folder="new") == {}
    assert relate({"b.md": ""}, folder="new") == {"b.md": []}
    with pytest.raises(CommandError, match="holds no Markdown"):
        relate({"index.html": "<p>Built"}, folder="public")
    with pytest.raises(CommandError, match=r"Cannot read the folder .*missing"):
        relate(folder="missing")


def test_importing_a_markdown_folder_points_here(relate, command, tmp_path):
    with pytest.raises(CommandError, match="recsite related_files"):
        command("import_posts", "notes", tmp_path / "content")


@pytest.mark.slow
def test_it_prints_only_json_and_leaves_no_data_folder(relate, tmp_path):
    command = [sys.executable, ROOT / "manage.py", "related_files", "content/"]
    printed = subprocess.check_output(command, cwd=tmp_path, env={"HOME": str(tmp_path)})
    assert json.loads(printed) == relate()
    assert [path.name for path in tmp_path.iterdir()] == ["content"]
