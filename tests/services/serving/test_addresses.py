import posixpath
import unicodedata
from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommender.services.serving.addresses import BaseUrl, safe_path, safe_query

PIECES = [
    ".",
    "..",
    "/",
    "\\",
    "%2e",
    "%2F",
    "%5c",
    "%25",
    "2e",
    ";",
    " ",
    "．",
    "?",
    "#",
    "@",
    "a",
]


@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join))
def test_no_reading_of_a_path_leads_outside_the_url(path):
    try:
        url = BaseUrl.parse("https://m.example/pub").beneath(safe_path(path))
    except ValueError:
        return
    parts = urlsplit(url)
    assert (parts.netloc, parts.query, parts.fragment) == ("m.example", "", "")
    reading = parts.path
    for _ in range(6):
        segments = [
            each.partition(";")[0].strip() for each in reading.replace("\\", "/").split("/")
        ]
        assert f"{posixpath.normpath('/'.join(segments))}/".startswith("/pub/")
        reading = unicodedata.normalize("NFKC", unquote(reading))


@pytest.mark.parametrize(
    ("base", "path", "query", "url"),
    [
        ("https://m.example", "a/b.iso", b"", "https://m.example/a/b.iso"),
        ("https://m.example/pub/", "dir/", b"x=1&y=%2F", "https://m.example/pub/dir/?x=1&y=%2F"),
        ("https://m.example/pub", "", b"", "https://m.example/pub"),
        ("https://m.example", "/other.example/x", b"", "https://m.example/other.example/x"),
        ("https://m.example/d?key=1#top", "f", b"v=<2>", "https://m.example/d/f?key=1&v=%3C2%3E"),
        ("http://bücher.example/ü", "a..b/c+ é%", b"", None),
    ],
)
def test_the_path_and_query_are_added_to_the_url(base, path, query, url):
    url = url or "http://xn--bcher-kva.example/%C3%BC/a..b/c%2B%20%C3%A9%25"
    assert BaseUrl.parse(base).beneath(safe_path(path), safe_query(query)) == url


@pytest.mark.parametrize(
    "url",
    ["eu-1", "ftp://m.example/", "https://ann:secret@m.example/", "http://a b/", "http://m:x/"],
)
def test_only_a_web_address_without_a_password_can_be_a_mirror(url):
    assert BaseUrl.parse(url) is None
