import gzip

import pytest
from django.core.management import CommandError

from blogrec import limits, tasks
from blogrec.models import Blog, Content, Post
from tests.blogs import mock_blogs as mock
from tests.blogs.mock_blogs import redirect, related, urls
from tests.web_server import Reply

COMPLETE = [
    mock.blogger,
    mock.blogger_until_jump_break,
    mock.ghost,
    mock.ghost_without_a_key,
    mock.sitemap_only,
    mock.text_sitemap,
    mock.short_feed_of_excerpts,
]
FEEDS = [mock.paged_feed, mock.linked_feed, mock.archived_feed, mock.json_feed]


@pytest.mark.parametrize("platform", COMPLETE + FEEDS)
def test_an_address_gives_the_whole_archive_and_then_its_news(
    fetch, platform, listed, api, web, an_hour_passes
):
    posts = fetch(platform)
    assert sorted(listed()) == urls(posts)
    texts = dict(Content.objects.values_list("post__url", "text"))
    assert texts == {post["url"]: post["text"] for post in posts}
    assert related(api, posts[0]["url"])[0] == posts[1]["url"]

    [job] = an_hour_passes()
    assert (job.state, job.report["stored"]) == ("done", 0)
    assert 304 in web.statuses
    if platform in COMPLETE:
        asked = zip(web.requests, web.statuses, strict=True)
        assert {status for path, status in asked if path.startswith("/posts/")} <= {304}

    new = {"id": 99, "url": f"{web.url}/posts/99/", "title": "Eclipse", "text": "The lunar shadow"}
    web.routes["/posts/99/"] = mock.page(new["title"], new["text"])
    posts.insert(0, new)
    an_hour_passes()
    assert sorted(listed()) == urls(posts)
    assert related(api, posts[-1]["url"]) == [new["url"]]


@pytest.mark.parametrize("platform", COMPLETE)
def test_a_post_that_a_complete_listing_lacks_is_withdrawn(fetch, platform, listed, an_hour_passes):
    posts = fetch(platform)
    del posts[9]
    an_hour_passes()
    assert sorted(listed()) == urls(posts)


@pytest.mark.parametrize("status", [404, 410])
def test_dropping_off_a_feed_withdraws_nothing_but_a_missing_page_does(
    fetch, web, listed, an_hour_passes, status
):
    posts = fetch(mock.paged_feed)
    everything = urls(posts)
    del posts[3:]
    web.routes["/posts/8/"] = Reply(status=500)
    web.routes["/posts/9/"] = Reply(status=status)
    an_hour_passes()
    assert set(everything) - set(listed()) == {f"{web.url}/posts/9/"}


def test_a_site_whose_every_page_is_missing_is_only_broken(fetch, web, listed, an_hour_passes):
    posts = fetch(mock.paged_feed)
    del posts[3:]
    web.routes = {"/feed/": web.routes["/feed/"]}
    an_hour_passes()
    assert len(listed()) == 20


@pytest.mark.parametrize("failure", [Reply(status=500), Reply("<html>Back soon"), Reply("[{")])
def test_a_fetch_that_fails_part_of_the_way_withdraws_nothing(
    fetch, web, listed, an_hour_passes, failure
):
    posts = fetch(mock.wordpress)
    working = web.routes[path := "/wp-json/wp/v2/posts"]
    web.routes[path] = lambda query: failure if query.get("page") == "2" else working(query)
    del posts[0]
    [job] = an_hour_passes()
    assert job.state == "failed" and Blog.objects.get().refresh_error == job.error
    assert len(listed()) == 20


def test_a_post_skipped_because_the_pages_shifted_is_kept(fetch, web, listed, an_hour_passes):
    posts = fetch(mock.blogger)
    working, skipped = web.routes["/feeds/posts/default"], posts[7]["url"]

    def shifting(query):
        if query["start-index"] == "8":
            del posts[0]
        return working(query)

    web.routes["/feeds/posts/default"] = shifting
    an_hour_passes()
    assert skipped in listed()


def test_a_broken_sitemap_withdraws_nothing(fetch, web, listed, an_hour_passes):
    fetch(mock.sitemap_only)
    web.routes["/sitemap.xml"] = mock.sitemap([f"{web.url}/posts/1/"])[:-5]
    an_hour_passes()
    assert len(listed()) == 20


def test_robots_txt_names_a_sitemap_index_and_forbids_a_post(fetch, web, listed):
    posts = mock.publish(web)
    web.routes["/robots.txt"] = f"User-agent: *\nDisallow: /posts/3/\nSitemap: {web.url}/all.xml"
    web.routes["/all.xml"] = "<sitemapindex><sitemap><loc>/1.xml.gz</loc></sitemap></sitemapindex>"
    web.routes["/1.xml.gz"] = gzip.compress(mock.sitemap(urls(posts)).encode())
    fetch()
    assert sorted(listed()) == urls(posts[:3] + posts[4:])
    assert "/posts/3/" not in web.requests


@pytest.mark.parametrize(
    ("platform", "path"),
    [
        (mock.paged_feed, "/feed/"),
        (mock.blogger, "/feeds/posts/default"),
        (mock.sitemap_only, "/sitemap.xml"),
    ],
)
def test_the_address_may_be_the_listing_itself(fetch, listed, platform, path):
    posts = fetch(platform, path)
    fetch(path=path)
    assert sorted(listed()) == urls(posts)


def test_a_long_retry_after_puts_off_the_next_visit(fetch, web, an_hour_passes):
    fetch(mock.paged_feed)
    web.routes["/feed/"] = Reply(status=429, headers={"Retry-After": 7200})
    [job] = an_hour_passes()
    assert "7200 seconds" in job.error
    job.delete()
    assert an_hour_passes() == []


def test_a_blog_is_not_refreshed_before_its_time(fetch, run_jobs):
    fetch(mock.paged_feed)
    tasks.request_refreshes()
    assert run_jobs() == []


def test_an_address_without_posts_leaves_no_blog(fetch, web):
    web.routes["/"] = "<p>Nothing here</p>"
    with pytest.raises(CommandError, match="no feed, API or sitemap"):
        fetch()
    assert not Blog.objects.exists()


def test_a_wrong_ghost_key_is_not_repeated_in_the_message(command, web):
    mock.ghost(web)
    with pytest.raises(CommandError, match="does not accept this Content API key") as raised:
        command("import_posts", "notes", web.url, "--ghost-key", "mistyped")
    assert "mistyped" not in str(raised.value)


def test_an_excerpt_is_filled_out_later_if_its_page_fails_but_not_if_it_is_refused(
    fetch, web, an_hour_passes
):
    posts = mock.publish(web)[:2]
    web.routes["/index.xml"] = mock.rss(web, posts, full=False)
    working = web.routes["/posts/0/"]
    web.routes |= {"/posts/0/": Reply(status=502), "/posts/1/": Reply(status=403)}
    fetch()
    web.routes["/posts/0/"] = working
    an_hour_passes()
    texts = Content.objects.order_by("post__url").values_list("text", flat=True)
    assert list(texts) == [posts[0]["text"], posts[1]["text"][:30].strip()]
    an_hour_passes()
    assert (web.requests[1:], web.statuses[1:]) == (["/index.xml"], [304])


def test_a_wordpress_feed_is_not_believed_when_it_says_that_nothing_changed(
    fetch, web, listed, an_hour_passes
):
    posts = fetch(mock.wordpress_feed)
    del posts[2], web.routes["/posts/2/"]
    an_hour_passes()
    assert sorted(listed()) == urls(posts)


def test_a_private_ghost_blog_is_refused_though_its_api_answers(command, web):
    mock.ghost(web)
    web.routes["/robots.txt"] = "User-agent: *\nDisallow: /"
    web.routes["/posts/0/"] = redirect("/private/?r=%2Fposts%2F0%2F")
    with pytest.raises(CommandError, match="private"):
        command("import_posts", "notes", web.url, "--ghost-key", "secret")
    assert not Post.objects.exists()


@pytest.mark.parametrize(
    ("platform", "sign_in"),
    [
        (mock.ghost, "/private/?r=%2F"),
        (mock.wordpress, "/wp-login.php?redirect_to=%2F"),
        (mock.blogger, "/blogin.g?blogspotURL=x"),
    ],
)
def test_a_blogs_posts_are_withdrawn_for_as_long_as_it_is_private(
    fetch, web, listed, an_hour_passes, platform, sign_in
):
    posts, public = fetch(platform), web.routes
    web.routes = {
        path: reply if path.startswith("/ghost/") else redirect(sign_in)
        for path, reply in public.items()
    }
    for _ in range(2):
        for job in an_hour_passes():
            job.delete()
    assert listed() == [] and "private" in Blog.objects.get().refresh_error
    web.routes = public
    an_hour_passes()
    assert sorted(listed()) == urls(posts)


def test_another_blogs_private_address_withdraws_nothing(fetch, web, listed):
    fetch(mock.paged_feed)
    web.routes["/family/"] = redirect("/wp-login.php")
    with pytest.raises(CommandError, match="private"):
        fetch(path="/family/")
    assert len(listed()) == 20


@pytest.mark.parametrize("platform", [mock.paged_feed, mock.sitemap_only])
def test_a_post_that_moves_behind_a_sign_in_is_withdrawn(
    fetch, web, listed, an_hour_passes, platform
):
    posts = fetch(platform)
    web.routes["/posts/9/"] = redirect("/wp-login.php")
    an_hour_passes()
    assert sorted(listed()) == urls(posts[:9] + posts[10:])


def test_a_private_ghost_blog_without_a_key_shows_nothing(fetch, web, listed, an_hour_passes):
    posts, public = fetch(mock.ghost_without_a_key), web.routes
    web.routes = dict.fromkeys(public, redirect("/private/?r=%2F"))
    web.routes["/robots.txt"] = "User-agent: *\nDisallow: /"
    an_hour_passes()[0].delete()
    assert listed() == [] and "private" in Blog.objects.get().refresh_error
    web.routes = public
    an_hour_passes()
    assert sorted(listed()) == urls(posts)


@pytest.mark.parametrize(
    ("home", "kept"),
    [
        (Reply("", 401), 0),
        ("<form>This site is private. <input type=password></form>", 0),
        ("<p>" + "Welcome to my blog. " * 40 + "<input type=password>", 20),
        ("<p>Welcome", 20),
    ],
)
def test_being_shut_out_withdraws_posts_only_if_the_home_page_asks_for_a_password(
    fetch, web, listed, an_hour_passes, home, kept
):
    fetch(mock.paged_feed)
    web.routes |= {"/robots.txt": "User-agent: *\nDisallow: /", "/": home}
    [job] = an_hour_passes()
    assert (job.state, len(listed())) == ("failed", kept)


def test_refresh_now_checks_every_post_that_the_feed_does_not_list(
    fetch, web, listed, api, run_jobs, an_hour_passes, monkeypatch
):
    monkeypatch.setattr(limits, "PAGES_CHECKED_PER_VISIT", 2)
    posts = fetch(mock.paged_feed)
    del posts[3:], web.routes["/posts/19/"]
    an_hour_passes()
    assert len(listed()) == 20
    api("POST", "blogs/notes/refresh")
    report = run_jobs()[0].report
    assert (len(listed()), report["withdrawn"], report["unchanged"]) == (19, 1, 19)


def test_an_edit_in_the_feed_counts_though_a_cache_serves_the_old_page(fetch, an_hour_passes):
    posts = fetch(mock.wordpress_feed)
    posts[0]["text"] = "Written anew"
    an_hour_passes()
    assert Content.objects.get(post__url=posts[0]["url"]).text == "Written anew"
