"""The widget in Chromium, on a page of one origin with its script and answers from another."""

import gzip
import json
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.web_server import Reply, Web

ROUTE = "/api/v1/blogs/notes/related"
CORS = {"Access-Control-Allow-Origin": "*"}


@pytest.fixture
def recsite(client, web):
    server = Web()
    results = [
        {
            "url": f"{web.url}/a",
            "title": "<img src=x onerror=alert(1)>",
            "date": "2020-01-02T23:00:00+00:00",
        },
        {"url": "javascript:alert(1)", "title": "Not a link"},
        {"url": f"{web.url}/b", "title": "Long" * 40, "image": f"{web.url}/picture"},
    ]
    web.routes["/picture"] = Reply(
        "<svg xmlns='http://www.w3.org/2000/svg'/>", 200, {"Content-Type": "image/svg+xml"}
    )
    server.routes["/widget.js"] = client.get("/widget.js").content
    server.routes[ROUTE] = Reply(json.dumps({"results": results}), headers=CORS)
    server.tag = f'<script async src="{server.url}/widget.js" data-blog="notes"></script>'
    server.asked = lambda: [
        parse_qs(urlsplit(path).query) for path in server.requests if path != "/widget.js"
    ]
    yield server
    server.close()


@pytest.fixture
def show(page, web):
    def run(html, path="/post", **headers):
        web.routes[urlsplit(path).path] = Reply(f"<!doctype html>{html}", headers=headers)
        page.goto(web.url + path)
        page.wait_for_selector(".recsite")

    return run


def test_the_script_is_small_and_can_be_cached(client):
    response = client.get("/widget.js", headers={"Accept-Encoding": "gzip"})
    assert len(response.content) < 3000 and b"recsite" in gzip.decompress(response.content)
    assert client.get("/widget.js", headers={"If-None-Match": response["ETag"]}).status_code == 304


def test_two_tags_make_one_safe_block_with_one_request_under_a_strict_policy(
    page, show, recsite, web
):
    policy = (
        f"default-src 'none'; script-src {recsite.url}; connect-src {recsite.url}; img-src 'self';"
        " require-trusted-types-for 'script'"
    )
    page.set_viewport_size({"width": 320, "height": 600})
    show(f"<p>Text</p>{recsite.tag * 2}", "/post?p=1#part", **{"Content-Security-Policy": policy})
    block = page.get_by_role("navigation", name="Related posts")
    assert block.locator("a span").all_inner_texts() == [
        "<img src=x onerror=alert(1)>",
        "Long" * 40,
    ]
    assert block.locator("time").inner_text() == "Jan 2, 2020"
    assert block.locator("img").count() == 1
    assert block.get_by_role("list").evaluate("list => getComputedStyle(list).display") == "grid"
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert recsite.asked() == [{"url": [f"{web.url}/post?p=1#part"], "limit": ["5"]}]
    assert page.context.cookies() == []
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.href") == f"{web.url}/a"


def test_it_fills_marked_places_in_the_pages_style_and_can_render_again(page, show, recsite):
    show(
        f"<link rel=canonical href='https://b.example/a'>{recsite.tag}"
        "<body style='background: #111; color: #eee; font-family: cursive'>"
        "<div data-recsite data-layout=list data-heading=More></div><div data-recsite></div>"
    )
    assert page.locator(".recsite h2").all_inner_texts() == ["More", "Related posts"]
    assert page.locator(".recsite-list img").count() == 0
    style = "link => [getComputedStyle(link).color, getComputedStyle(link).fontFamily]"
    assert page.locator(".recsite-cards a").first.evaluate(style) == [
        "rgb(238, 238, 238)",
        "cursive",
    ]
    page.evaluate("document.querySelector('link').href = 'https://b.example/b'; recsite.render()")
    page.wait_for_selector(".recsite")
    assert [each["url"] for each in recsite.asked()] == [
        ["https://b.example/a"],
        ["https://b.example/b"],
    ]


def test_any_failure_shows_nothing(page, web, recsite):
    web.routes["/post"] = f"<p>Text</p>{recsite.tag}"
    for reply in (
        Reply('{"detail": "No"}', 404, CORS),
        Reply("<html>", 502, CORS),
        Reply('{"results": []}', 200, CORS),
        Reply('{"results": [null]}', 200, CORS),
    ):
        recsite.routes[ROUTE] = reply
        page.goto(f"{web.url}/post", wait_until="networkidle")
        assert page.inner_text("body") == "Text"
    assert len(recsite.asked()) == 4


def test_a_tag_in_a_ghost_sites_header_shows_in_the_column_of_text(page, show, recsite):
    show(f"{recsite.tag}<main><article><section class=gh-content>Text</section></article></main>")
    assert page.locator(".gh-content .recsite").count() == 1


@pytest.mark.parametrize("late", ["first", "second"])
def test_of_two_tags_for_the_pages_post_the_first_shows_whichever_loads_first(
    page, show, recsite, web, late
):
    tags = {
        "first": recsite.tag.replace(" data", f" data-heading=First data-url={web.url}/post/ data"),
        "second": recsite.tag,
    }
    places = "".join(f"<p id={name}>{'' if name == late else tags[name]}</p>" for name in tags)
    show(places, "/post/#comments")
    page.evaluate(
        """([name, html]) => new Promise((loaded) => {
            const fragment = document.createRange().createContextualFragment(html);
            fragment.firstChild.onload = loaded;
            document.getElementById(name).append(fragment);
        })""",
        [late, tags[late]],
    )
    page.wait_for_selector("#first .recsite")
    page.wait_for_load_state("networkidle")
    assert page.locator(".recsite h2").all_inner_texts() == ["First"]


def test_tags_for_posts_that_share_a_page_each_show(page, show, recsite):
    show("".join(recsite.tag.replace(" data", f" data-url=/notes#{day} data") for day in (1, 2)))
    page.locator(".recsite").nth(1).wait_for()
    assert sorted(each["url"][0][-8:] for each in recsite.asked()) == ["/notes#1", "/notes#2"]


def test_a_card_has_a_tile_in_place_of_a_picture_only_beside_cards_with_one(
    page, show, recsite, web
):
    def offsets_of_titles():
        offset = "title => title.offsetTop - title.parentNode.offsetTop"
        return page.locator(".recsite a span").evaluate_all(f"titles => titles.map({offset})")

    show(recsite.tag)
    without, with_picture = offsets_of_titles()
    assert without == with_picture > 80
    web.routes["/picture"] = Reply(status=404)
    page.reload(wait_until="networkidle")
    assert max(offsets_of_titles()) < 20


def test_a_post_that_credits_another_site_is_found_by_its_own_address(page, show, recsite, web):
    found, credited = recsite.routes[ROUTE], "https://magazine.example/first/"
    unknown = Reply('{"detail": "No such post"}', 404, CORS)
    recsite.routes[ROUTE] = lambda query: unknown if query["url"] == credited else found
    show(f"<link rel=canonical href={credited}>{recsite.tag}")
    assert [each["url"] for each in recsite.asked()] == [[credited], [f"{web.url}/post"]]
