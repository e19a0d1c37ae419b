"""What is read from an address, on sites that hold something back."""

import pytest
from django.core.management import CommandError

from tests.blogs import mock_blogs as mock
from tests.blogs.mock_blogs import related, urls


@pytest.mark.parametrize("platform", [mock.blogger, mock.paged_feed])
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
