"""A post is followed to its new address, and a redirect that is no move withdraws it."""

from urllib.parse import urlsplit

import pytest

from blogrec.models import Blog, Post, Rule
from tests.blogs import mock_blogs as mock
from tests.blogs.mock_blogs import redirect, related, urls


def feed_with_guids(web):
    posts = mock.paged_feed(web)
    for post in posts:
        post["guid"] = f"note-{post['id']}"
    return posts


def closed_wordpress(web):
    """It has no API and no sitemap. Its guids and its pages both give each post's number."""
    posts = mock.wordpress_feed(web)
    for post in posts:
        post["guid"] = f"{web.url}/?p={post['id']}"
        link = f"<link rel='shortlink' href='{post['guid']}'>"
        web.routes[urlsplit(post["url"]).path] = mock.page(post["title"], post["text"], link)
    return posts


PLATFORMS = [
    mock.blogger,
    feed_with_guids,
    mock.sitemap_only,
    *(
        pytest.param(each, marks=pytest.mark.slow)
        for each in (mock.wordpress, mock.ghost, closed_wordpress, mock.paged_feed)
    ),
]


def make_choices(api, posts):
    """Post 1, which is the best match of post 0, is hidden and has post 19 pinned under it."""
    api("PATCH", "blogs/notes/posts", {"hidden": True}, url=posts[1]["url"])
    for post, other, rule in ((1, 19, "pin"), (2, 1, "exclude")):
        pair = {"url": posts[post]["url"], "related_url": posts[other]["url"]}
        assert api("PUT", "blogs/notes/rules", pair | {"rule": rule}).status_code == 204


def assert_choices_hold(api, posts):
    assert related(api, posts[1]["url"])[0] == posts[19]["url"]
    assert list(Post.objects.filter(hidden=True).values_list("url", flat=True)) == [posts[1]["url"]]
    assert Rule.objects.get(kind="exclude").other.url == posts[1]["url"]


def change_slug(web, post, path="/renamed/", leaving=None):
    old = urlsplit(post["url"]).path
    web.routes |= {path: web.routes[old], old: leaving or redirect(path, 301)}
    post["url"] = web.url + path


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_post_with_a_new_slug_stays_one_post_with_its_choices(
    fetch, platform, web, api, listed, an_hour_passes
):
    posts = fetch(platform)
    make_choices(api, posts)
    change_slug(web, posts[1])
    [job] = an_hour_passes()
    assert sorted(listed()) == urls(posts) and job.report["moved"] == 1
    assert_choices_hold(api, posts)


@pytest.mark.parametrize("platform", [closed_wordpress, feed_with_guids, mock.paged_feed])
def test_a_post_that_the_feed_no_longer_lists_is_followed_by_its_redirect(
    fetch, platform, web, api, listed, an_hour_passes
):
    posts = fetch(platform)
    make_choices(api, posts)
    everything = list(posts)
    del posts[1:]
    change_slug(web, everything[1])
    an_hour_passes()
    assert sorted(listed()) == urls(everything)
    assert_choices_hold(api, everything)


@pytest.mark.parametrize("platform", [closed_wordpress, mock.paged_feed])
@pytest.mark.parametrize("target", ["/posts/2/", "/", "/tags/bees/"])
def test_a_post_that_leads_to_another_page_is_withdrawn(
    fetch, platform, target, web, listed, an_hour_passes
):
    posts = fetch(platform)
    web.routes |= {"/posts/1/": redirect(target, 301), "/tags/bees/": mock.page("Bees", "x " * 99)}
    gone = posts.pop(1)
    an_hour_passes()
    assert sorted(listed()) == urls(posts)
    assert Post.objects.get(url=gone["url"]).title == ""


def test_a_new_post_with_a_similar_slug_does_not_inherit_a_private_ones_choices(
    fetch, web, api, listed, an_hour_passes
):
    posts = fetch(closed_wordpress)
    make_choices(api, posts)
    guid = f"{web.url}/?p=99"
    posts[1] = posts[1] | {"id": 99, "url": f"{web.url}/posts/1-jam/", "guid": guid}
    web.routes["/posts/1-jam/"] = mock.page("Jam", "Plums", f"<link rel=shortlink href='{guid}'>")
    web.routes["/posts/1/"] = redirect("/posts/1-jam/", 301)
    an_hour_passes()
    assert sorted(listed()) == urls(posts)
    assert not Post.objects.get(url=posts[1]["url"]).hidden


@pytest.mark.parametrize("platform", [closed_wordpress, mock.paged_feed, mock.ghost_without_a_key])
@pytest.mark.parametrize("target", ["/", "/back-soon/"])
def test_maintenance_that_redirects_every_post_erases_nothing(
    fetch, platform, target, web, api, listed, run_jobs
):
    posts = fetch(platform)
    everything = urls(posts)
    if platform is not mock.ghost_without_a_key:
        del posts[3:]
    web.routes |= {path: redirect(target) for path in web.routes if path.startswith("/posts/")}
    web.routes["/back-soon/"] = mock.page("Back soon", "We are working on the site. " * 9)
    api("POST", "blogs/notes/refresh")
    run_jobs()
    assert sorted(listed()) == everything
    assert not Post.objects.filter(title="Back soon").exists()


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_blog_on_a_new_host_has_each_post_once(fetch, platform, other_web, api, listed, run_jobs):
    old = fetch(platform)
    make_choices(api, old)
    posts = platform(other_web)
    api("PATCH", "blogs/notes", {"url": other_web.url})
    run_jobs()
    assert sorted(listed()) == urls(posts) and Post.objects.count() == 20
    assert_choices_hold(api, posts)
    assert Blog.objects.get().site_url.rstrip("/") == other_web.url
    assert related(api, old[0]["url"]) == related(api, posts[0]["url"]) != []


def test_a_blog_is_followed_when_its_old_host_redirects(
    fetch, web, other_web, listed, api, an_hour_passes
):
    make_choices(api, fetch(mock.paged_feed))
    posts = mock.paged_feed(other_web)
    web.routes = {path: redirect(other_web.url + path, 301) for path in web.routes}
    an_hour_passes()
    assert sorted(listed()) == urls(posts)
    assert_choices_hold(api, posts)


def test_another_blog_with_the_same_paths_is_no_move(fetch, other_web, api, listed, run_jobs):
    old, posts = fetch(mock.wordpress), mock.wordpress(other_web)
    for post in posts:
        post["title"] = f"Letter {post['id']}"
    api("PATCH", "blogs/notes", {"url": other_web.url})
    run_jobs()
    assert sorted(listed()) == urls(old + posts)
