"""The plugin in a real WordPress, as its owner installs it and as a reader sees it."""

from urllib.parse import quote

import pytest
import requests
from bs4 import BeautifulSoup

from blogrec.models import Blog
from blogrec.views.widget import snippet
from tests.blogs.mock_blogs import related
from tests.blogs.platforms.posts import POTTING_ON, SOWING
from tests.blogs.platforms.wordpress import PASSWORD

pytestmark = pytest.mark.slow


@pytest.fixture
def install(wordpress, console, page, write, live_server, settings):
    """Downloads a blog's plugin from the console, and follows the steps that stand beside it."""
    settings.PUBLIC_URL = live_server.url

    def run(blog):
        plugin = write(console.get(f"/admin/blogrec/blog/{blog.pk}/plugin/").content, "plugin.zip")
        upload = f"{wordpress.url}/wp-admin/plugin-install.php?tab=upload"
        page.goto(f"{wordpress.url}/wp-login.php?redirect_to={quote(upload)}")
        # The form moves the focus by itself, and so may take keys that are meant for the password.
        page.wait_for_selector("#user_login:focus")
        page.fill("#user_login", "admin")
        page.fill("#user_pass", PASSWORD)
        page.click("#wp-submit")
        page.set_input_files("#pluginzip", plugin)
        page.click("#install-plugin-submit")
        page.get_by_role("link", name="Activate Plugin").click()
        page.get_by_text("Plugin activated.").wait_for()
        page.context.clear_cookies()

    return run


def cards(page):
    read = """links => links.map(link => [link.href, link.querySelector("span").textContent,
        link.querySelector("time").dateTime, link.querySelector("img")?.src ?? ""])"""
    return page.locator(".recsite a").evaluate_all(read)


def test_a_reader_sees_one_block_with_the_blogs_own_titles_days_and_pictures(
    wordpress, take, install, page, api, live_server
):
    take(wordpress.url)
    install(blog := Blog.objects.get())
    truth, url = wordpress.truth(), wordpress.address(SOWING)
    expected = [[to, truth[to].title, truth[to].day, truth[to].image] for to in related(api, url)]
    assert expected[0][::2] == [wordpress.address(POTTING_ON), "2021-03-02"]

    pasted = snippet(f"{live_server.url}/widget.js", blog)
    for theme, footer in (("twentytwentythree", ""), ("twentytwentyone", pasted)):
        wordpress.call("switch_theme", theme)
        wordpress.set(pasted_in_footer=footer)
        page.goto("about:blank")
        page.goto(f"{url}#comments", wait_until="networkidle")
        page.wait_for_selector(".entry-content .recsite")
        assert page.locator("script[data-blog]").count() == 1 + bool(footer)
        assert cards(page) == expected
        assert page.locator(".recsite time").first.inner_text() == "Mar 2, 2021"


def test_the_tag_is_only_under_posts_that_the_reader_may_read(wordpress, api, install):
    api("POST", "blogs", {"blog": "it's\\\"<"})
    install(blog := Blog.objects.get())

    def read(path):
        answer = requests.get(wordpress.url + path)
        assert answer.ok
        return answer.text

    [tag] = BeautifulSoup(read(f"/{SOWING.slug}/?replytocom=1"), "lxml").select("[data-blog]")
    assert (tag["data-blog"], tag["data-url"]) == (blog.public_id, wordpress.address(SOWING))
    others = ["/", "/tag/bees/", "/colophon/", "/locked/", "/feed/", "/wp-json/wp/v2/posts"]
    assert [path for path in others if "widget.js" in read(path)] == []
    assert "plugins/recsite" not in wordpress.complaints
