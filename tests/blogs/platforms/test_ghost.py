"""What we store of a real Ghost, against what Ghost itself says is published."""

import pytest

from blogrec.models import Blog, Post
from blogrec.views.widget import snippet
from tests.blogs.mock_blogs import related
from tests.blogs.platforms.ghost import Ghost
from tests.blogs.platforms.posts import (
    ARTICLES,
    BLIGHT,
    NEWS,
    PLANTING_OUT,
    PLUM,
    POTTING_ON,
    SOWING,
    steer,
    stored,
)
from tests.blogs.platforms.programs import MariaDb

pytestmark = pytest.mark.drill


@pytest.fixture(scope="module")
def _ghost():
    with MariaDb() as database, Ghost(database) as running:
        running.sign_in()
        yield running


@pytest.fixture
def ghost(_ghost):
    _ghost.fill()
    return _ghost


@pytest.fixture
def read(ghost, take, write):
    def by(way):
        if way == "export":
            return take(write(ghost.admin("GET", "db/").content, "x.json"), "--site-url", ghost.url)
        return take(ghost.url, *(["--ghost-key", ghost.key] if way == "key" else []))

    return by


@pytest.mark.parametrize("way", ["address", "key", "export"])
def test_its_published_posts_are_stored_before_and_after_edits(ghost, read, api, way):
    # Ghost leaves such a post out of its sitemap, so this is one that its feed has.
    ghost.edit(ARTICLES[15], canonical_url="https://elsewhere.example/first-seen-here/")
    ghost.edit(ARTICLES[12], tags=["bees", "#internal"], visibility="members")
    read(way)
    assert stored() == ghost.truth() and len(stored()) == len(ARTICLES)
    assert related(api, ghost.address(ARTICLES[15]))

    steer(api, *map(ghost.address, (SOWING, PLUM, ARTICLES[4])))
    ghost.add(NEWS)
    ghost.edit(POTTING_ON, title="Potting on", html="<p>Bigger pots for tomatoes.</p>")
    ghost.edit(PLANTING_OUT, status="draft")
    ghost.edit(ARTICLES[5], visibility="paid")
    ghost.edit(PLUM, slug="crop")
    ghost.remove(BLIGHT)
    read(way)
    assert stored() == ghost.truth() and Post.objects.count() == len(ARTICLES) + 1
    shown = related(api, ghost.address(SOWING))
    assert shown[0] == f"{ghost.url}/crop/" and ghost.address(ARTICLES[4]) not in shown


@pytest.mark.parametrize("way", ["address", "key"])
def test_a_blog_shows_nothing_for_as_long_as_it_is_private(ghost, read, refresh, way):
    read(way)
    ghost.set(is_private=True, password="sesame")
    assert "private" in refresh()
    assert stored() == {}
    ghost.set(is_private=False)
    assert not refresh()
    assert stored() == ghost.truth()


def test_the_tag_in_the_sites_header_shows_under_the_text(ghost, read, page, api, live_server):
    read("key")
    # It has a canonical link to another site, and must still find its own list.
    ghost.edit(SOWING, canonical_url="https://elsewhere.example/first-seen-here/")
    ghost.set(codeinjection_head=snippet(f"{live_server.url}/widget.js", Blog.objects.get()))
    page.goto(ghost.address(SOWING))
    page.wait_for_selector(".gh-content .recsite", timeout=10_000)
    links = page.locator(".recsite a").evaluate_all("links => links.map(link => link.href)")
    assert links == related(api, ghost.address(SOWING))
