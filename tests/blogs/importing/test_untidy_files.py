"""Exports and feeds as real sites write them."""

import json

import pytest
from django.core.management import CommandError

from blogrec.models import Content, Post
from tests.blogs.mock_blogs import DEMO, related

SITE = "https://b.example"


def item(number, path=None, text=None, kind="post", more="", site=SITE):
    title, _, usual_text = DEMO[number]
    return (
        f"<item><title>{title}</title><link>{site}{path or f'/{number}/'}</link>"
        f"<content:encoded><![CDATA[{text or usual_text}]]></content:encoded>"
        f"<wp:post_id>{number + 1}</wp:post_id><wp:status>publish</wp:status>"
        f"<wp:post_type>{kind}</wp:post_type>{more}</item>"
    )


def export(items, day=1, site=SITE):
    return (
        '<rss xmlns:content="http://purl.org/rss/1.0/modules/content/"'
        f' xmlns:wp="http://wordpress.org/export/1.2/"><channel><link>{site}</link>'
        f"<pubDate>{day} Nov 2024 10:00:00 +0000</pubDate>{''.join(items)}</channel></rss>"
    )


def feed(link, home=SITE, date=""):
    inside = f"<item><title>A</title><link>{link}</link><pubDate>{date}</pubDate></item>"
    return f"<rss version='2.0'><channel><link>{home}</link>{inside}</channel></rss>"


def ghost_export(settings=(), **post):
    post |= {"id": "1", "slug": "a", "title": "A", "status": "published"}
    return json.dumps({"db": [{"data": {"posts": [post], "settings": list(settings)}}]})


@pytest.fixture
def read(command, write):
    return lambda text, *options: command("import_posts", "notes", write(text, "blog"), *options)


def test_a_newer_export_lists_the_posts_that_it_lacks(read, listed):
    read(export(map(item, range(3))))
    assert f"Not in this export: {SITE}/2/" in read(export(map(item, range(2)), day=2)).err
    assert len(listed()) == 3


def test_a_newer_export_follows_a_new_slug(read, listed, api):
    read(export(map(item, range(2))))
    api("PATCH", "blogs/notes/posts", {"hidden": True}, url=f"{SITE}/1/")
    assert "Not in this export" not in read(export([item(0), item(1, "/new/")], day=2)).err
    assert Post.objects.get(hidden=True).url == f"{SITE}/new/" and len(listed()) == 2


def test_posts_that_swap_addresses_keep_their_own_choices(read, api):
    read(export(map(item, range(2))))
    api("PATCH", "blogs/notes/posts", {"hidden": True}, url=f"{SITE}/1/")
    read(export([item(0, "/1/"), item(1, "/0/")], day=2))
    assert Post.objects.get(hidden=True).url == f"{SITE}/0/"
    assert Post.objects.filter(withdrawn="").count() == 2


def test_a_newer_export_from_another_host_moves_the_blog(read, listed):
    new = "https://new.example"
    read(export(map(item, range(3))))
    read(export([item(number, site=new) for number in range(3)], day=2, site=new))
    assert sorted(listed()) == [f"{new}/{number}/" for number in range(3)]


def test_a_reader_stays_in_their_edition(read, api):
    """The editions' texts are alike, as those in two scripts of Chinese are."""
    items = [
        item(
            number, f"/{code}/{number}/", more=f"<category domain='language' nicename='{code}'/>"
        ).replace("<wp:post_id>", f"<wp:post_id>{len(code)}0")
        for code in ("zh", "zh-tw")
        for number in range(8)
    ]
    read(export(items))
    for code in ("zh", "zh-tw"):
        found = related(api, f"{SITE}/{code}/0/")
        assert found[0] == f"{SITE}/{code}/1/" and all(f"/{code}/" in url for url in found)


def test_a_page_builders_shortcodes_are_no_text(read):
    text = '[et_pb_row padding="0px"][vc_column]Row [1] is [sic] here.[/vc_column][/et_pb_row]'
    read(export([item(0, text=text)]))
    assert Content.objects.get().text == "Row [1] is [sic] here."


def test_an_export_of_another_post_type_names_it(read, listed):
    with pytest.raises(CommandError, match=r"1 of the type recipe.*--post-type recipe"):
        read(export([item(0, kind="recipe")]))
    read(export([item(0, kind="recipe")]), "--post-type", "recipe")
    assert listed() == [f"{SITE}/0/"]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (feed("b.example/a/"), []),
        (feed("//b.example/a/"), []),
        (feed("/a/", "/"), ["--site-url", SITE]),
        (feed("http://localhost:4000/a/", "http://localhost:4000/"), ["--site-url", SITE]),
        ("<br />\n<b>Warning</b>: x in <b>p.php</b> on line <b>4</b>\n" + feed(f"{SITE}/a/"), []),
    ],
)
def test_a_feeds_link_leads_to_the_real_post(read, listed, text, options):
    read(text, *options)
    assert listed() == [f"{SITE}/a/"]


def test_relative_links_ask_for_the_sites_address(read):
    with pytest.raises(CommandError, match="--site-url"):
        read(feed("/a/", "/"))


def test_entities_in_a_json_feeds_title_are_read(read):
    post = {"url": f"{SITE}/a/", "title": "Bo&#8217;s R&D &amp; <b>", "content_text": "x"}
    read(json.dumps({"version": "https://jsonfeed.org/version/1", "items": [post]}))
    assert Post.objects.get().title == "Bo’s R&D & <b>"


@pytest.mark.parametrize(
    "body",
    [
        {"lexical": {"root": {"children": [{"children": [{"type": "text", "text": "Bees"}]}]}}},
        {"mobiledoc": {"sections": [[1, "p", [[0, [], 0, "Bees"]]]]}},
        {"mobiledoc": {"sections": [[10, 0]], "cards": [["markdown", {"markdown": "Bees"}]]}},
    ],
)
def test_a_ghost_post_without_html_is_read_from_its_editors_document(read, body):
    read(
        ghost_export(**{name: json.dumps(each) for name, each in body.items()}), "--site-url", SITE
    )
    assert Content.objects.get().text == "Bees"


@pytest.mark.parametrize(
    "text",
    [
        export(
            item(
                0,
                more="<wp:post_date>2024-03-01 20:30:00</wp:post_date>"
                "<wp:post_date_gmt>2024-03-02 04:30:00</wp:post_date_gmt>",
            )
        ),
        feed(f"{SITE}/a/", date="Fri, 01 Mar 2024 20:30:00 -0800"),
        feed(f"{SITE}/a/", date="Fri, 01 Mar 2024 20:30:00 PST"),
        ghost_export(
            [{"key": "timezone", "value": "America/Los_Angeles"}],
            published_at="2024-03-02T04:30:00.000Z",
        ),
        f"url,title,text,date\n{SITE}/a/,A,x,2024-03-01T20:30:00-08:00",
    ],
    ids=["wordpress", "offset", "zone", "ghost", "table"],
)
def test_an_evening_in_california_keeps_its_day(read, api, text):
    read(text, "--site-url", SITE)
    assert api.results("blogs/notes/posts")[0]["date"] == "2024-03-01T20:30:00-08:00"
