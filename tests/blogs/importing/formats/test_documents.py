import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from blogrec.importing.formats import plain
from blogrec.importing.formats.articles import read_article
from blogrec.importing.formats.detection import read_document
from blogrec.importing.formats.markup import plain_line, read_body
from blogrec.importing.formats.pages import Page
from blogrec.serving.paths import could_be_post
from recsite.core.errors import UserError

SITE = "https://b.example"


def entries(document, **options):
    if not isinstance(document, str | bytes):
        document = json.dumps(document)
    data = document if isinstance(document, bytes) else document.encode()
    return list(read_document(data, **options).entries)


def public(document, **options):
    found = entries(document, **options)
    return [entry for entry in found if not entry.withheld and not entry.is_scheduled]


def blogger_export(*more):
    def entry(number, kind, inside=""):
        return (
            f"<entry><id>tag:blogger.com,1999:blog-7.post-{number}</id><title>T{number}</title>"
            f"<category scheme='http://schemas.google.com/g/2005#kind' term='kind#{kind}'/>"
            f"<category term='soup'/><link rel='alternate' href='{SITE}/{number}'/>{inside}</entry>"
        )

    draft = "<app:control><app:draft>yes</app:draft></app:control>"
    return (
        "<feed xmlns='http://www.w3.org/2005/Atom'><id>tag:blogger.com,1999:blog-7.archive</id>"
        + entry(1, "post", draft)
        + entry(2, "post", "<content>&lt;b&gt;Leek&lt;/b&gt;</content>")
        + entry(3, "comment")
        + entry(4, "page")
        + "".join(more)
        + "</feed>"
    )


def takeout(filename="/2020/01/soup.html"):
    kinds = [("POST", "LIVE"), ("POST", "SOFT_TRASHED"), ("PAGE", "LIVE")]
    return (
        "<feed xmlns='http://www.w3.org/2005/Atom' xmlns:b='http://schemas.google.com/blogger/2018'>"
        "<id>tag:blogger.com,1999:blog-7</id>"
        + "".join(
            f"<entry><id>{kind}{status}</id><b:type>{kind}</b:type><b:status>{status}</b:status>"
            f"<b:filename>{filename}</b:filename></entry>"
            for kind, status in kinds
        )
        + "</feed>"
    )


def takeout_settings(mode="BLOGSPOT", access="PUBLIC"):
    header = "blog_publishing_mode,blog_read_access_mode,blog_subdomain"
    return f"{header}\n{mode},{access},soups\n".encode()


def rss(*items, head=""):
    inside = "".join(f"<item>{item}</item>" for item in items)
    return f"{head}<rss version='2.0'><channel><link>{SITE}/</link>{inside}</channel></rss>"


def test_a_blogger_draft_is_withheld_though_its_prefix_is_undeclared():
    [post] = public(blogger_export())
    assert (post.url, post.tags, post.html) == (f"{SITE}/2", ["soup"], "<b>Leek</b>")


def test_an_export_that_is_cut_short_is_refused():
    with pytest.raises(UserError, match="cut short"):
        entries(blogger_export()[:-30])


def test_takeout_takes_its_host_from_its_settings():
    [post] = public(takeout(), settings_csv=takeout_settings())
    assert post.url == "https://soups.blogspot.com/2020/01/soup.html"


@pytest.mark.parametrize(
    ("document", "settings_csv", "cause"),
    [
        (takeout(), takeout_settings(mode="HOSTED"), "--site-url"),
        (takeout(), takeout_settings(access="AUTHORS"), "private"),
        (takeout(filename=""), takeout_settings(), "no file names"),
        (
            blogger_export(
                "<entry><id>b.settings.BLOG_READ_ACCESS_MODE</id><content>LIST</content></entry>"
            ),
            b"",
            "private",
        ),
        ({"db": [{"data": {"posts": []}}]}, b"", "--site-url"),
        (
            {"data": {"posts": [], "settings": [{"key": "is_private", "value": True}]}},
            b"",
            "private",
        ),
    ],
)
def test_an_export_that_cannot_be_used_says_why(document, settings_csv, cause):
    with pytest.raises(UserError, match=cause):
        entries(document, settings_csv=settings_csv)


@pytest.mark.parametrize(
    "namespace", ["http://wordpress.org/export/1.0/", "https://wordpress.org/export/1.2/"]
)
def test_a_wordpress_export_gives_published_posts_without_passwords(namespace):
    def item(status="publish", kind="post", inside=""):
        return (
            f"<link>{SITE}/{status}</link><title>A &amp;amp; B\x0b</title>{inside}"
            f"<wp:status>{status}</wp:status><wp:post_type>{kind}</wp:post_type>"
        )

    tags = "<category domain='post_format'>Aside</category><category domain='post_tag'>a</category>"
    document = rss(
        item(inside=tags),
        *map(item, ["draft", "future", "private", "trash", "pending"]),
        item(kind="page"),
        item(inside="<wp:post_password>x</wp:post_password>"),
        head="\n<?xml version='1.0'?>",
    ).replace("<rss", f"<rss xmlns:wp='{namespace}'")
    assert [(post.title, post.tags) for post in public(document)] == [("A & B", ["a"])]


def test_one_wordpress_api_post_is_read_with_what_it_embeds():
    embedded = {
        "wp:term": [[{"name": "R &amp; D"}]],
        "wp:featuredmedia": [{"source_url": "/i.jpg"}],
    }
    [post] = public({"link": SITE, "title": {"rendered": "<b>A</b><br>B"}, "_embedded": embedded})
    assert (post.title, post.tags, post.image) == ("A B", ["R & D"], "/i.jpg")


def test_a_ghost_export_is_given_its_addresses():
    post = {"id": 1, "slug": "a", "status": "published", "feature_image": "__GHOST_URL__/i.png"}
    tables = {
        "posts": [
            post,
            {**post, "id": 2, "visibility": "paid"},
            {**post, "status": "sent"},
            {**post, "type": "page"},
        ],
        "tags": [{"id": 1, "name": "soup"}, {"id": 2, "name": "#internal"}],
        "posts_tags": [{"post_id": 1, "tag_id": 1}, {"post_id": 1, "tag_id": 2}],
    }
    free, paid = public({"db": [{"data": tables}]}, site_url=SITE)
    assert (free.url, free.image, free.tags) == (f"{SITE}/a/", f"{SITE}/i.png", ["soup"])
    assert paid.members_only and not free.members_only


@pytest.mark.parametrize("encoding", ["gb2312", "utf-16"])
def test_a_feed_is_read_in_the_encoding_that_it_declares(encoding):
    head = f"<?xml version='1.0' encoding='{encoding}'?>"
    [post] = public(rss("<title>统计</title><link>/a?id=1</link>", head=head).encode(encoding))
    assert (post.title, post.url) == ("统计", f"{SITE}/a?id=1")


def test_a_feeds_date_may_have_slashes():
    [post] = public(rss("<link>/a</link><pubDate>2020/1/10 14:33:00</pubDate>"))
    assert str(post.date) == "2020-01-10 14:33:00"


def test_a_link_blog_entry_is_known_by_its_own_page():
    [post] = public(
        f"<feed xmlns='http://www.w3.org/2005/Atom'><link href='{SITE}/'/><entry>"
        f"<link href='https://news.example/x'/><link rel='related' href='{SITE}/x'/></entry></feed>"
    )
    assert post.url == f"{SITE}/x"


def test_a_feeds_scheduled_and_protected_items_are_not_public():
    assert not public(
        rss(
            "<link>/a</link><pubDate>Mon, 01 Jan 2300 00:00:00 GMT</pubDate>",
            "<link>/b</link><description>There is no excerpt "
            "because this is a protected post.</description>",
        )
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("entity", ['"ha"', 'SYSTEM "nothing.txt"'])
def test_xml_entities_are_refused(encoding, entity):
    document = rss("<title>&a;</title>", head=f"<!DOCTYPE rss [<!ENTITY a {entity}>]>")
    with pytest.raises(UserError, match="entities"):
        entries(document.encode(encoding))


@pytest.mark.parametrize(
    "mark",
    [
        {"draft": True},
        {"Status": "Draft"},
        {"visibility": "private"},
        {"password": "x"},
        {"published": False},
        {"date": "2300-01-01"},
    ],
)
def test_a_plain_record_can_say_that_it_is_not_public(mark):
    lines = "\n".join(json.dumps({"url": SITE, "title": "T", **each}) for each in ({}, mark))
    assert [post.line for post in public(lines)] == [1]


@given(st.lists(st.text('a|,;["]', min_size=1), max_size=3))
@settings(derandomize=True, database=None)
def test_tags_survive_a_cell(tags):
    assert not tags or plain.split_tags(plain.join_tags(tags)) == tags


KEYS = "feed entry id link title rendered posts slug db data items version url tags meta _embedded"
SHAPES = st.recursive(
    st.sampled_from([None, True, 3, "", SITE, "https://jsonfeed.org"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5)
    ),
    max_leaves=12,
)


@given(SHAPES)
@settings(derandomize=True, database=None, max_examples=150, deadline=None)
def test_json_of_any_shape_gives_text_fields_or_nothing(shape):
    listing = read_document(json.dumps(shape).encode(), SITE)
    for entry in listing.entries if listing else []:
        assert all(isinstance(each, str) for each in (entry.url, entry.title, *entry.tags))


def test_a_body_is_split_into_text_code_links_and_picture():
    body = read_body(
        "<p>One</p><p>two <a href='/x'>three</a></p><script>no()</script><pre>x = 1</pre>four"
        "<img src=/pixel width=1><img src='data:,' data-src=/photo>[gallery ids='1']"
    )
    assert body.text.split() == ["One", "two", "three", "four"]
    assert body[1:] == ("x = 1", [("/x", "three")], "/photo")
    assert plain_line("a &lt;b&gt; c") == "a <b> c"


@pytest.mark.parametrize("path", ["/", "/tags/a/", "/page/2/", "/2020/05/", "/es/about/", "/a.pdf"])
def test_lists_and_standing_pages_are_not_posts(path):
    assert not could_be_post(SITE + path)


@pytest.mark.parametrize("path", ["/?p=1", "/about-bees/", "/2020/05/a.html", "/posts/1984/"])
def test_other_addresses_may_be_posts(path):
    assert could_be_post(SITE + path)


def test_an_article_is_found_in_a_page_without_markup_for_it():
    prose = "<p>Leeks and potatoes make a soup that is better on the second day than the first.</p>"
    html = (
        "<title>Soup - Notes</title><div class=menu><a href=/>Home</a></div>"
        f"<div><h1>Soup</h1>{prose}{prose.replace('Leeks', 'Beans') * 3}</div>"
        "<footer>Imprint</footer>"
    )
    page = Page(html.encode(), f"{SITE}/2020/05/06/soup/")
    assert page.is_post()
    entry = read_article(page)
    assert (entry.title, str(entry.date.date())) == ("Soup", "2020-05-06")
    assert "Leeks" in entry.html and "Imprint" not in entry.html


@pytest.mark.parametrize("declared", ["", "xmlns:app='http://www.w3.org/2007/app'"])
def test_any_atom_draft_is_withheld(declared):
    draft = "<app:control><app:draft>yes</app:draft></app:control>"
    entry = f"<entry><link href='{SITE}/a'/>{draft}</entry>"
    [post] = entries(f"<feed xmlns='http://www.w3.org/2005/Atom' {declared}>{entry}</feed>")
    assert post.withheld == "draft"


@pytest.mark.parametrize("date", ["2020-02-03", "03.02.2020", "3 Feb 2020", 1580688000])
def test_a_records_date_is_read_unless_it_is_ambiguous(date):
    plain_date, ambiguous = entries([{"url": SITE, "date": each} for each in (date, "03/02/2020")])
    assert str(plain_date.date.date()) == "2020-02-03"
    assert "YYYY-MM-DD" in ambiguous.problem


def test_a_ghost_exports_parts_for_members_are_left_out():
    block = "<!--kg-gated-block:begin nonMember:{} memberSegment:status:free -->{}"
    html = "".join(
        block.format(*each) + "<!--kg-gated-block:end-->"
        for each in [("false", "Secret"), ("true", "Join us")]
    )
    tables = {"posts": [{"slug": "a", "status": "published", "html": html, "plaintext": "Secret"}]}
    [post] = public({"data": tables}, site_url=SITE)
    assert (read_body(post.html).text, post.text) == ("Join us", "")


def test_a_wordpress_export_says_which_posts_are_for_subscribers():
    item = (
        "<link>/a</link><status>publish</status><post_type>post</post_type><postmeta>"
        "<meta_key>_jetpack_newsletter_access</meta_key><meta_value>{}</meta_value></postmeta>"
    )
    items = map(item.format, ["everybody", "paid_subscribers"])
    found = public(rss(*items, head="<!-- wordpress.org/export/ -->"))
    assert [post.members_only for post in found] == [False, True]


@pytest.mark.parametrize(("target", "is_excerpt"), [("a#more-7", True), ("b#more", False)])
def test_a_feed_that_stops_at_a_posts_own_jump_break_has_an_excerpt(target, is_excerpt):
    text = f"{'Soup. ' * 300}&lt;a href='{SITE}/{target}'>Go on&lt;/a>"
    [post] = public(rss(f"<link>{SITE}/a</link><description>{text}</description>"))
    assert post.is_excerpt == is_excerpt


def test_an_atom_entrys_addresses_follow_its_xml_base():
    [post] = public(
        f"<feed xmlns='http://www.w3.org/2005/Atom' xml:base='{SITE}/blog/'><entry>"
        "<link href='2020/a/'/><content type='html'>&lt;img src='i.png'></content></entry></feed>",
        url=f"{SITE}/feed",
    )
    assert (post.url, post.image) == (f"{SITE}/blog/2020/a/", f"{SITE}/blog/i.png")


def test_a_guid_stands_in_for_a_link_only_if_it_is_an_address():
    items = (f"<guid>{SITE}/a</guid>", "<guid isPermaLink='false'>5dc112ea</guid>")
    assert [post.url for post in entries(rss(*items))] == [f"{SITE}/a", ""]


def test_a_unix_time_is_not_read_as_a_date_without_punctuation():
    [post] = entries([{"url": SITE, "date": 1701011231015}])
    assert str(post.date.date()) == "2023-11-26"
