"""Fetches wait on other people's servers, so they keep out of the way of all other work."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from blogrec import tasks
from blogrec.importing import intake
from blogrec.models import Blog, Post, Suggestion
from recsite.core import jobs
from recsite.core.jobs import leases
from recsite.core.models import Job
from tests.blogs import mock_blogs as mock
from tests.blogs.mock_blogs import urls
from tests.real_site import wait_for


@pytest.fixture
def add(api, web):
    """Adds a blog at the mock's address, and returns the job that will fetch it."""

    def run(name="notes"):
        api("POST", "blogs", {"blog": name, "url": web.url})
        return Job.objects.get(arguments__blog=name)

    return run


@pytest.fixture
def on_fifth_page(web, monkeypatch):
    """Has something happen while a fetch is under way, which the fetch is quick to notice."""
    monkeypatch.setattr(leases, "RENEWAL_SECONDS", 0.02)

    def arrange(action):
        page = web.routes["/posts/4/"]

        def reply(_):
            web.routes["/posts/4/"] = page
            action()
            connection.close()
            wait_for(lambda: all(lease.is_lost for lease in list(leases._renewer._leases)))
            return page

        web.routes["/posts/4/"] = reply

    return arrange


def test_a_fetch_has_its_own_queue_and_leaves_the_ranking_to_another_job(web, add, run_jobs):
    mock.paged_feed(web)
    job = add()
    jobs.run(str(job.pk))
    assert jobs.kind_of(job).queue == jobs.FETCH
    assert Post.objects.count() == 20 and not Suggestion.objects.exists()
    assert [job.kind for job in run_jobs()] == [tasks.update_lists.name]
    assert Suggestion.objects.exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    "platform",
    [mock.sitemap_only, mock.short_feed_of_excerpts, mock.wordpress, mock.wordpress_feed],
)
def test_blogs_that_are_slow_take_turns_and_fetch_no_post_twice(
    web, add, run_jobs, listed, monkeypatch, platform
):
    monkeypatch.setattr(tasks, "TURN_SECONDS", 0)
    monkeypatch.setattr(tasks, "CLAIM_TIME", timedelta(0))
    posts = platform(web)
    add(), add("other")
    fetches = [job for job in run_jobs() if job.kind == tasks.refresh.name]
    assert [job.arguments["blog"] for job in fetches[:4]] == ["notes", "other"] * 2
    assert sorted(listed()) == urls(posts)
    last = [job for job in fetches if job.arguments["blog"] == "notes"][-1]
    assert (last.report["stored"], last.report["unchanged"]) == (20, 0)
    assert web.requests.count("/posts/3/") <= 2


def test_deleting_a_blog_stops_its_fetch(web, add, api, run_jobs, on_fifth_page):
    mock.sitemap_only(web)
    on_fifth_page(lambda: api("DELETE", "blogs/notes"))
    add()
    assert [job.state for job in run_jobs()] == ["cancelled"]
    assert web.requests[-1] == "/posts/4/"
    assert not Blog.objects.exists() and not Post.objects.exists()


def test_a_cancelled_fetch_says_what_stays_and_the_next_one_finishes(
    web, add, run_jobs, listed, on_fifth_page, monkeypatch
):
    posts = mock.sitemap_only(web)
    job = add()
    monkeypatch.setattr(intake, "SECONDS_PER_BATCH", 0)
    on_fifth_page(lambda: jobs.cancel(job))
    assert "stay" in run_jobs()[0].error
    assert web.requests[-1] == "/posts/4/"
    assert len(listed()) == 4 and Blog.objects.get().is_fetch_unfinished
    tasks.refresh.enqueue(blog="notes", thorough=False)
    run_jobs()
    assert sorted(listed()) == urls(posts)


def test_a_tick_makes_the_same_few_queries_however_many_blogs_are_waiting(site):
    def queries(count):
        names = (f"{count}-{number}" for number in range(count))
        Blog.objects.bulk_create(Blog(public_id=name, source="https://b.example") for name in names)
        tasks.request_refreshes()
        with CaptureQueriesContext(connection) as made:
            tasks.request_refreshes()
            tasks.request_updates()
        return len(made)

    assert queries(2) == queries(40)
    assert Job.objects.count() == 42
