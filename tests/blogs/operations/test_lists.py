import json
from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone

from blogrec import tasks
from blogrec.constants import BLOGS
from blogrec.models import Blog, Suggestion
from blogrec.operations import builds, ranking
from recsite.core import domains
from recsite.core.progress import Progress
from recsite.core.snapshots import published
from recsite.core.storage import stored_files
from tests.blogs.mock_blogs import RECORDS, URLS, related

NEW = {"url": "https://notes.example/new/", "title": "A lunar eclipse", "text": "The copper moon"}


@pytest.fixture
def large(monkeypatch, load):
    """The twenty posts, treated as a blog that is large enough to have its index saved."""
    monkeypatch.setattr(builds, "LARGE_BLOG", 10)
    load(RECORDS)


def test_one_post_enters_and_leaves_the_lists_without_a_rebuild(large, api, run_jobs, monkeypatch):
    monkeypatch.delattr(ranking, "rank_whole")
    api("POST", "blogs/notes/posts", NEW)
    assert [job.state for job in run_jobs()] == ["done"]
    assert related(api, NEW["url"]) == [URLS[19]]
    assert related(api, URLS[19]) == [NEW["url"]]

    api("POST", "blogs/notes/posts", NEW | {"title": "Bees", "text": "A swarm left the hive"})
    run_jobs()
    assert related(api, URLS[19]) == []
    assert NEW["url"] in related(api, URLS[12])

    api("DELETE", "blogs/notes/posts", url=URLS[1])
    run_jobs()
    assert not Suggestion.objects.filter(other__url=URLS[1]).exclude(post__url=URLS[1]).exists()
    assert related(api, URLS[0])[0] in URLS[2:5]


@pytest.mark.parametrize("cause", ["many changes", "a lost snapshot"])
def test_otherwise_the_index_is_built_again(large, api, run_jobs, monkeypatch, cause):
    if cause == "many changes":
        monkeypatch.setattr(ranking, "MOST_OVERLAID", 0)
    else:
        stored_files.delete(published.newest("blogs").file)
    api("POST", "blogs/notes/posts", NEW)
    assert [job.state for job in run_jobs()] == ["done", "done"]
    assert related(api, URLS[19]) == [NEW["url"]]


def test_a_slow_worker_does_not_overwrite_later_lists(notes, api, run_jobs, monkeypatch):
    store = ranking._store

    def overtaken(*arguments):
        monkeypatch.setattr(ranking, "_store", store)
        api("POST", "blogs/notes/posts", NEW)
        run_jobs()
        store(*arguments)

    monkeypatch.setattr(ranking, "_store", overtaken)
    ranking.rank_whole(Blog.objects.get(), Progress())
    assert related(api, URLS[19]) == [NEW["url"]]


def test_beat_finishes_an_import_that_did_not_rebuild(load, api, run_jobs):
    load(RECORDS, "--no-rebuild")
    assert related(api, URLS[0]) == []
    Blog.objects.update(changed=timezone.now() - timedelta(minutes=1))
    tasks.request_updates()
    run_jobs()
    assert related(api, URLS[0])


def test_the_command_prints_what_readers_get(load, command, api):
    load(RECORDS, "--no-rebuild")
    printed = command("related_posts", "notes", "--all", "--format", "json", "--limit", 3).out
    rows = list(map(json.loads, printed.splitlines()))
    assert list(rows[0]) == ["url", "rank", "related_url", "score", "title"]
    command("rebuild", "blogs")
    for url in URLS:
        assert [row["related_url"] for row in rows if row["url"] == url] == related(
            api, url, limit=3
        )


def test_jaccard_can_be_asked_for_or_made_the_blogs_method(notes, load, command, api, run_jobs):
    load([RECORDS[0] | {"url": NEW["url"]}])
    rows = command("related_posts", "notes", "http://notes.example/0", "--method", "jaccard").rows
    assert (rows[0]["related_url"], rows[0]["score"]) == (NEW["url"], "3.0")
    api("PATCH", "blogs/notes", {"method": "jaccard"})
    run_jobs()
    assert related(api, URLS[0]) == [row["related_url"] for row in rows]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["notes"], "--all"),
        (["nope", "--all"], "no blog"),
        (["notes", "http://x/"], "no public post"),
    ],
)
def test_mistakes_are_named(notes, command, arguments, cause):
    with pytest.raises(CommandError, match=cause):
        command("related_posts", *arguments)


def test_evaluate_scores_each_method_without_the_links_words(notes, load, command):
    with pytest.raises(CommandError, match="links to another"):
        command("evaluate", "blog")
    giveaway = f"<a href='../19#top'>{RECORDS[19]['text']}</a>"
    load(
        [
            RECORDS[0]
            | {"html": f"{RECORDS[0]['text']} <a href='http://notes.example/1'>more</a>"},
            {"url": NEW["url"], "title": "Zebra", "html": giveaway},
        ]
    )
    assert domains.named(BLOGS).overview({}).quality == "not measured yet"
    rows = command("evaluate", "blog", "notes").rows
    assert [row["method"] for row in rows] == ["hybrid", "jaccard", "tfidf", "tags"]
    assert (rows[0]["ndcg_at_5"], rows[0]["posts"]) == ("0.5", "4")
    assert "0.50" in domains.named(BLOGS).overview({}).quality


def test_hiding_a_post_on_a_large_blog_lets_the_next_move_up(large, api, command):
    before = related(api, URLS[0])
    api("PATCH", "blogs/notes/posts", {"hidden": True}, url=before[0])
    assert related(api, URLS[0], limit=1) == before[1:2]
    assert command("related_posts", "notes", URLS[0]).rows[0]["related_url"] == before[1]


def test_the_command_says_why_a_post_has_no_list(notes, command):
    result = command("related_posts", "notes", URLS[0], URLS[19])
    assert {row["url"] for row in result.rows} == {URLS[0]}
    assert result.err.startswith(f"{URLS[19]}: No other post")
