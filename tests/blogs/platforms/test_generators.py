"""What we store of a site that a real generator built, against the generator's own list."""

import json
import re

import pytest
from bs4 import BeautifulSoup

from blogrec.models import Post
from tests.blogs.mock_blogs import related
from tests.blogs.platforms.generators import Hugo, Jekyll, Pelican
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
from tests.real_site import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture
def built(tmp_path, web):
    def build(generator):
        blog = generator(tmp_path, web)
        blog.build()
        return blog

    return build


def from_the_guide(language):
    guide = (ROOT / "docs/blogs.md").read_text()
    [template] = re.findall(rf"^```{language}\n(.*?)^```", guide, re.MULTILINE | re.DOTALL)
    return template


@pytest.mark.parametrize("source", ["url", "output"])
@pytest.mark.parametrize("generator", [Hugo, Jekyll, Pelican])
def test_its_published_posts_are_stored_before_and_after_edits(built, take, api, generator, source):
    blog = built(generator)
    take(getattr(blog, source))
    assert len(stored()) == len(ARTICLES)
    assert blog.comparable(stored()) == blog.comparable(blog.truth())

    steer(api, *map(blog.address, (SOWING, PLUM, ARTICLES[4])))
    blog.write(NEWS)
    blog.write(POTTING_ON._replace(title="Potting on", text="Bigger pots suit tomatoes better."))
    blog.write(PLANTING_OUT, draft=True)
    blog.remove(BLIGHT)
    if generator is not Pelican:  # It leaves nothing at a post's old address.
        blog.remove(PLUM)
        blog.write(PLUM._replace(slug="crop"), moved_from=blog.address(PLUM).removeprefix(blog.url))
    blog.build()
    take(getattr(blog, source))
    assert blog.comparable(stored()) == blog.comparable(blog.truth())
    assert Post.objects.count() == len(ARTICLES) + 1
    shown = related(api, blog.address(SOWING))
    assert shown[0] == blog.address(PLUM) and blog.address(ARTICLES[4]) not in shown


def test_related_files_ranks_the_posts_that_pelican_publishes(built, command):
    blog = built(Pelican)
    lists = json.loads(command("related_files", blog.root / blog.content).out)
    assert lists.keys() == {post["file"] for post in blog.posts}


@pytest.mark.parametrize(
    ("generator", "language", "data"),
    [(Hugo, "go-html-template", "data"), (Jekyll, "liquid", "_data")],
)
def test_the_guides_template_shows_the_lists_of_related_files(
    tmp_path, web, command, generator, language, data
):
    blog = generator(tmp_path, web)
    marked_up = POTTING_ON._replace(
        slug="種-🌱", title="<b>Seedlings</b> & pots", text="Tomato pots."
    )
    blog.write(marked_up)
    printed = command("related_files", blog.root / blog.content).out
    blog.save(f"{data}/related.json", printed)
    blog.add_to_post_template(from_the_guide(language))
    blog.build()

    lists, posts = json.loads(printed), {post["file"]: post for post in blog.posts}
    assert lists.keys() == posts.keys()
    assert any("種" in other for others in lists.values() for other in others)
    for file, others in lists.items():
        block = BeautifulSoup(blog.page(posts[file]["url"]), "lxml").select_one(".related")
        links = [(blog.url + a["href"], a.text) for a in block.select("a")] if block else None
        assert links == ([(posts[each]["url"], posts[each]["title"]) for each in others] or None)

    # Lists from before a post was taken down still build, and do not lead to it.
    gone = blog.address(POTTING_ON).removeprefix(blog.url)
    blog.remove(POTTING_ON)
    blog.write(NEWS)
    blog.build()
    assert gone not in blog.page(blog.address(SOWING))
