"""What we store of a real WordPress, against what WordPress itself says is public."""

import pytest
import requests

from blogrec.models import Content, Post
from tests.blogs.mock_blogs import related
from tests.blogs.platforms.posts import (
    ARTICLES,
    BLIGHT,
    NEWS,
    PLANTING_OUT,
    PLUM,
    PLUM_JAM,
    POTTING_ON,
    SOWING,
    Article,
    evening,
    steer,
    stored,
)
from tests.blogs.platforms.wordpress import SecondHost, fields_of

pytestmark = pytest.mark.slow

FEED_ONLY = {"api_closed": True, "no_sitemap": True}
SETUPS = {
    "api": {},
    "api with plain addresses": {"permalink_structure": ""},
    "feed and sitemap": {"api_closed": True},
    "feed alone": FEED_ONLY,
    "feed of excerpts": FEED_ONLY | {"rss_use_excerpt": 1},
    "no queries allowed": {"robots_rule": "Disallow: /*?"},
}


def make_edits(wordpress):
    wordpress.call("add_posts", [fields_of(NEWS)])
    wordpress.edit(POTTING_ON, post_title="Potting on", post_content="Bigger pots for tomatoes.")
    wordpress.edit(PLANTING_OUT, post_status="draft")
    wordpress.edit(BLIGHT, post_password="sesame")
    wordpress.edit(ARTICLES[5], post_status="private")
    wordpress.edit(ARTICLES[6], post_status="trash")
    wordpress.edit(ARTICLES[7], post_name="dense")


def add_old_posts(wordpress, count):
    olds = [
        Article(f"day-{day}", f"Diary, day {day}", f"It rained for {day} minutes.", evening(-day))
        for day in range(1, count + 1)
    ]
    wordpress.call("add_posts", list(map(fields_of, olds)))
    return olds


@pytest.mark.parametrize("options", SETUPS.values(), ids=SETUPS)
def test_an_address_gives_its_public_posts_before_and_after_edits(
    wordpress, take, refresh, options
):
    wordpress.set(**options)
    take(wordpress.url)
    assert "robots_rule" not in options or not any("?" in path for path in wordpress.requests)
    assert len(stored()) == len(ARTICLES)
    assert stored() == wordpress.truth()
    make_edits(wordpress)
    assert not refresh(now=True)
    assert stored() == wordpress.truth()


@pytest.mark.parametrize("setup", ["api", "feed alone"])
def test_the_hourly_refresh_follows_the_edits_too(wordpress, take, refresh, setup):
    wordpress.set(**SETUPS[setup])
    take(wordpress.url)
    earlier = len(wordpress.requests)
    assert not refresh()
    assert not any("_embed" in path for path in wordpress.requests[earlier:])
    assert len(wordpress.requests) > earlier
    make_edits(wordpress)
    assert not refresh()
    assert stored().keys() == wordpress.truth().keys()
    locked = Post.objects.get(url=wordpress.address(BLIGHT))
    assert (locked.withdrawn, locked.title) == ("password-protected", "")
    assert not Content.objects.filter(post=locked).exists()


def test_an_export_gives_its_public_posts_and_a_newer_one_reports_those_it_lacks(
    wordpress, take, write
):
    first = write(wordpress.call("export"), "first.xml")
    take(first)
    assert stored() == wordpress.truth()

    make_edits(wordpress)
    wordpress.call("remove_post", PLUM.slug)
    report = take(write(wordpress.call("export"), "second.xml"))
    kept = stored()
    assert wordpress.address(PLUM) in report and kept.pop(wordpress.address(PLUM))
    assert kept == wordpress.truth()


def test_an_export_and_the_address_name_the_same_posts(wordpress, take, write):
    take(write(wordpress.call("export"), "export.xml"))
    wordpress.set(permalink_structure="/%year%/%postname%/")
    take(wordpress.url)
    assert stored() == wordpress.truth()
    assert Post.objects.count() == len(ARTICLES)


@pytest.mark.parametrize("redirects", [{}, {"missing_leads_home": True}], ids=["similar", "home"])
def test_a_private_post_is_erased_though_its_address_leads_somewhere(
    wordpress, take, refresh, api, redirects
):
    wordpress.set(**FEED_ONLY, **redirects)
    take(wordpress.url)
    private = BLIGHT if redirects else PLUM
    assert related(api, wordpress.address(PLUM_JAM))[0] == wordpress.address(PLUM)
    wordpress.edit(private, post_status="private")
    answer = requests.get(wordpress.address(private))
    assert answer.url == (f"{wordpress.url}/" if redirects else wordpress.address(PLUM_JAM))
    refresh()
    assert stored() == wordpress.truth()
    assert not Post.objects.filter(title=private.title).exists()
    assert not Content.objects.filter(text=private.text).exists()


def test_maintenance_erases_nothing(wordpress, take, refresh):
    wordpress.set(**FEED_ONLY)
    take(wordpress.url)
    before = stored()
    wordpress.set(posts_lead_home=True)
    refresh()
    refresh(now=True)
    assert stored() == before
    (wordpress.root / ".maintenance").write_text("<?php $upgrading = time();")
    assert refresh(now=True)
    assert stored() == before


@pytest.mark.parametrize("setup", ["api", "feed alone"])
def test_a_post_keeps_its_choices_when_its_slug_changes(wordpress, take, refresh, api, setup):
    wordpress.set(**SETUPS[setup])
    take(wordpress.url)
    steer(api, *map(wordpress.address, (SOWING, PLUM, POTTING_ON)))
    for article in (SOWING, PLUM, POTTING_ON):
        wordpress.edit(article, post_name=f"my-{article.slug}")
    refresh()
    assert stored() == wordpress.truth() and Post.objects.count() == len(ARTICLES)
    shown = related(api, f"{wordpress.url}/my-{SOWING.slug}/")
    assert shown[0] == f"{wordpress.url}/my-plum/"
    assert not any(POTTING_ON.slug in url for url in shown)


def test_a_blog_that_moves_has_each_post_once_on_its_new_host(wordpress, take, api):
    add_old_posts(wordpress, 119 - len(ARTICLES))
    take(wordpress.url)
    steer(api, *map(wordpress.address, (SOWING, PLUM, POTTING_ON)))
    with SecondHost(wordpress) as host:
        wordpress.set(home=host.url, siteurl=host.url)
        take(host.url)
    assert stored() == wordpress.truth() and Post.objects.count() == 119
    shown = related(api, f"{host.url}/{SOWING.slug}/")
    assert shown[0] == f"{host.url}/plum/" and f"{host.url}/{POTTING_ON.slug}/" not in shown
    assert related(api, wordpress.address(SOWING)) == shown


def test_refresh_now_finds_an_old_deleted_post_that_no_feed_lists(wordpress, take, refresh, write):
    olds = add_old_posts(wordpress, 50)
    wordpress.set(**FEED_ONLY, **SETUPS["no queries allowed"])
    take(write(wordpress.call("export"), "export.xml"))
    take(wordpress.url)
    for article in (olds[0], olds[-1]):
        wordpress.call("remove_post", article.slug)
    assert not refresh(now=True)
    assert stored() == wordpress.truth()


def test_a_categorys_address_gives_the_whole_blog_and_says_so(wordpress, take):
    wordpress.set(category_base="subject")
    for path in ("/subject/uncategorized/", "/tag/bees", "/?cat=1"):
        assert "The whole blog was imported" in take(wordpress.url + path)
    assert stored() == wordpress.truth()
    assert "whole blog" not in take(wordpress.url)
