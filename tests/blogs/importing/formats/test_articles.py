"""Each theme marks a post's tags and date in its own way."""

import pytest

from blogrec.importing.formats.articles import read_article
from blogrec.importing.formats.pages import Page


def read(head="", body="", site_keywords=""):
    html = f"<html><head>{head}</head><body><article><h1>T</h1>{body}</article></body></html>"
    return read_article(Page(html.encode(), "https://b.example/post/"), {"keywords": site_keywords})


def json_ld(fields):
    return f'<script type="application/ld+json">{{"@type": "BlogPosting", {fields}}}</script>'


@pytest.mark.parametrize(
    ("head", "body"),
    [
        ('<meta name=keywords content="bees, wild honey">', ""),
        ("<meta name=tags content=bees><meta name=tags content='wild honey'>", ""),
        (json_ld('"keywords": ["bees", "wild honey"]'), ""),
        (json_ld('"keywords": "bees, wild honey"'), ""),
        ("", "<footer><a href=/tag/bees.html>bees</a> <a href=/tag/w.html>wild honey</a></footer>"),
        ("", "<nav class=md-tags><a class=md-tag>bees</a><a class=md-tag>wild honey</a></nav>"),
    ],
)
def test_tags_are_read(head, body):
    assert read(head, body).tags == ["bees", "wild honey"]


def test_keywords_that_the_whole_site_has_are_no_tags():
    assert read('<meta name=keywords content="blog, diary">', "", "blog, diary").tags == []


@pytest.mark.parametrize(
    ("head", "body"),
    [
        ("", '<abbr class=published title="2024-03-01T20:30:00-08:00">Fri 01 March</abbr>'),
        ("", '<time datetime="2024-03-01 20:30:00-08:00">March 1</time>'),
        (json_ld('"datePublished": "2024-03-01T20:30:00-08:00"'), ""),
        (json_ld('"datePublished": "2024-03-02T04:30:00Z"'), "<time datetime=2024-03-01></time>"),
    ],
)
def test_the_date_is_the_right_moment_on_the_day_that_the_page_shows(head, body):
    date = read(head, body).date
    assert (date.timestamp(), date.day) == (1709353800, 1)


def test_another_posts_tags_and_date_are_not_taken():
    entry = read("", "<aside><a rel=tag>wasps</a><time datetime=2020-01-01></time></aside>")
    assert (entry.tags, entry.date) == ([], None)
