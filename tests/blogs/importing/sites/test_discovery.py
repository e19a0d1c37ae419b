"""What is read from an address, on sites that hold something back."""

import json

import pytest
from django.core.management import CommandError

from blogrec.models import Post
from tests.blogs import mock_blogs as mock
from tests.blogs.mock_blogs import related, urls
from tests.web_server import Reply


@pytest.mark.parametrize("platform", [mock.wordpress, mock.blogger, mock.wordpress_feed])
def test_where_queries_are_forbidden_the_feeds_first_page_and_the_sitemap_are_used(
    fetch, platform, web, listed
):
    posts = platform(web)
    web.routes.setdefault("/feed/", mock.rss(web, posts[:5]))
    web.routes["/robots.txt"] = "User-agent: *\nDisallow: /*?"
    web.routes["/sitemap.xml"] = mock.sitemap(urls(posts))
    fetch()
    assert sorted(listed()) == urls(posts)
    assert not any("?" in path for path in web.requests)


@pytest.mark.parametrize("agent", ["posts", "related", "rec", "Recsite-images"])
def test_rules_for_another_agent_are_not_ours(fetch, web, listed, agent):
    web.routes["/robots.txt"] = f"User-agent: {agent}\nDisallow: /"
    fetch(mock.paged_feed)
    assert len(listed()) == 20


@pytest.mark.parametrize("agent", ["recsite", "Recsite/1.0"])
def test_rules_for_our_product_token_hold(fetch, web, agent):
    web.routes["/robots.txt"] = f"User-agent: *\nAllow: /\n\nUser-agent: {agent}\nDisallow: /"
    with pytest.raises(CommandError, match="robots"):
        fetch(mock.paged_feed)


def test_hugos_standing_pages_are_left_out_of_its_feed(command, web, listed):
    posts = mock.publish(web)[:3]
    dates = {post["url"]: "Thu, 02 Jan 2020 00:00:00 +0000" for post in posts}
    dates |= {f"{web.url}/{name}/": "Mon, 01 Jan 0001 00:00:00 +0000" for name in ("about", "now")}
    items = "".join(
        f"<item><title>T</title><link>{url}</link><pubDate>{date}</pubDate></item>"
        for url, date in dates.items()
    )
    web.routes["/index.xml"] = mock.rss(web, [], extra=items)
    assert "standing page 2" in command("import_posts", "notes", web.url).err
    assert sorted(listed()) == urls(posts)


def test_a_full_text_wordpress_feed_gets_its_pictures_and_its_day_from_the_pages(fetch, web, api):
    posts = mock.publish(web, mock.feed_link("/feed/"))[:2]
    feed = mock.rss(web, posts, extra="<generator>https://wordpress.org/?v=6.8</generator>")
    web.routes["/feed/"] = feed.replace("<item>", "<item><pubDate>3 Jan 2020 04:30 GMT</pubDate>")
    shown = "<img class=wp-post-image src=/a.jpg><time datetime=2020-01-02T20:30:00-08:00></time>"
    web.routes["/posts/1/"] = mock.page(posts[1]["title"], shown, date="")
    fetch()
    [card] = api.results("blogs/notes/related", url=posts[0]["url"])
    assert (card["image"], card["date"]) == (f"{web.url}/a.jpg", "2020-01-02T20:30:00-08:00")


def test_wordpress_tags_past_the_ten_that_are_embedded_are_asked_for(fetch, web):
    tags = [{"id": number, "name": f"tag {number}", "taxonomy": "post_tag"} for number in range(15)]
    post = {"id": 1, "link": f"{web.url}/a/", "title": {"rendered": "A"}, "tags": list(range(15))}
    post["_embedded"] = {"wp:term": [tags[:10]]}
    web.routes |= {
        "/": '<link rel="https://api.w.org/" href="/wp-json/">',
        "/wp-json/wp/v2/posts": Reply(json.dumps([post]), headers={"X-WP-TotalPages": 1}),
        "/wp-json/wp/v2/tags": lambda query: json.dumps(
            [tags[int(number)] for number in query["include"].split(",")]
        ),
    }
    fetch()
    assert Post.objects.get().tags == [tag["name"] for tag in tags]


@pytest.mark.parametrize("in_sitemap", [True, False])
def test_a_post_whose_canonical_link_is_on_another_site_keeps_its_own_address(
    fetch, web, api, an_hour_passes, in_sitemap
):
    posts = mock.ghost_without_a_key(web)
    post, link = posts[17], "<link rel=canonical href='https://magazine.example/first/'>"
    web.routes["/posts/17/"] = mock.page(post["title"], post["text"], link)
    fetch()
    if not in_sitemap:  # Ghost leaves such a post out of it.
        posts.remove(post)
    an_hour_passes()
    assert related(api, post["url"])


def test_a_feeds_links_may_lack_their_scheme(fetch, web, listed):
    posts = mock.publish(web)
    web.routes["/feed/"] = mock.rss(web, posts).replace("<link>http://", "<link>")
    fetch()
    assert sorted(listed()) == urls(posts)


@pytest.mark.parametrize("path", ["/category/bees/", "/tag/bees", "/?cat=3"])
def test_a_categorys_address_is_said_to_give_the_whole_blog(command, web, listed, path):
    mock.wordpress(web)
    web.routes[path] = web.routes["/"]
    assert "The whole blog was imported" in command("import_posts", "notes", web.url + path).err
    assert len(listed()) == 20
    assert "whole blog" not in command("import_posts", "notes", web.url).err
