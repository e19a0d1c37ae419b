import pytest

from blogrec.serving.addresses import best_match, web_url, with_query

POST = "https://blog.example/2020/café/"


@pytest.mark.parametrize(
    "url",
    [
        "http://blog.example/2020/café/",
        "https://WWW.Blog.example:443/2020/caf%C3%A9",
        "https://blog.example/2020/caf%c3%a9/index.html#comments",
        "https://blog.example/2020/café/?m=1",
        "https://blog.example/2020/café/?utm_source=x&fbclid=y&ref=news",
        "blog.example/2020/café",
    ],
)
def test_other_spellings_find_the_post(url):
    assert best_match(url, ["https://blog.example/2020/", POST]) == POST


@pytest.mark.parametrize(
    "url", ["https://other.example/2020/café/", POST + "?page=2", POST + "2", "http://[", ""]
)
def test_other_pages_do_not(url):
    assert best_match(url, [POST]) is None


def test_an_alias_stands_for_the_blogs_host():
    assert best_match("http://old.example/2020/café", [POST], {"old.example"}) == POST


def test_the_query_tells_posts_apart_in_any_order():
    stored = ["https://b.example/?p=12", "https://b.example/?p=13&x=1"]
    assert best_match("http://b.example?x=1&p=13&utm_medium=a", stored) == stored[1]
    assert best_match("https://b.example/?p=14", stored) is None


def test_an_exact_match_comes_first_and_then_the_same_fragment():
    stored = ["http://b.example/a", "http://b.example/a/", "http://b.example/a#two"]
    assert best_match(stored[1], stored) == stored[1]
    assert best_match("https://b.example/a#two", stored) == stored[2]
    assert best_match("https://b.example/a#three", stored) == stored[0]


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", "data:,x", "/alone", "http://", "http://a:b/", "http://a/\0"]
)
def test_only_web_addresses_are_kept(url):
    assert web_url(url) == ""


def test_a_stored_address_loses_tracking_and_passwords_only():
    url = "//me:secret@b.example/a?source=rss-1&id=2&utm_term=x#part"
    assert web_url(url, "https://b.example") == "https://b.example/a?id=2#part"


def test_setting_a_parameter_keeps_the_others():
    assert (
        with_query("http://b/?rest_route=/wp&page=1", page=2) == "http://b/?rest_route=/wp&page=2"
    )
