"""Small imitations of the blog platforms, for faults that a real server will not produce."""

import json
from html import escape
from importlib.resources import files
from urllib.parse import urlsplit

from tests.web_server import Reply

DEMO = json.loads(files("blogrec.importing").joinpath("demo_posts.json").read_text())
URLS = [f"https://notes.example/{number}/" for number in range(len(DEMO))]
GHOST_KINDS = ("pages", "posts", "authors", "tags")
RECORDS = [
    {"url": url, "title": title, "tags": tags, "text": text, "date": f"2020-01-{day:02}"}
    for day, (url, (title, tags, text)) in enumerate(zip(URLS, DEMO, strict=True), 1)
]


def related(api, url, **query):
    return [each["url"] for each in api.results("blogs/notes/related", url=url, **query)]


def urls(posts):
    return sorted(post["url"] for post in posts)


def redirect(location, status=302):
    return Reply(status=status, headers={"Location": location})


def page(title, body, head="", date="2020-01-02"):
    dated = f'<meta property="article:published_time" content="{date}">' if date else ""
    return (
        f'<!doctype html><html><head><meta charset="utf-8"><title>{title} | Notes</title>{dated}'
        f'{head}</head><body><nav><a href="/">Home</a> Menu</nav>'
        f"<article><h1>{title}</h1><p>{body}</p></article><footer>Imprint</footer></body></html>"
    )


def rss(web, posts, full=True, extra=""):
    items = "".join(
        f"<item><title>{escape(post['title'])}</title><link>{post['url']}</link>"
        f"<description>{escape(post['text'][:30])}</description>"
        + (f"<content:encoded>{escape(post['text'])}</content:encoded>" if full else "")
        + (f"<guid isPermaLink='false'>{post['guid']}</guid>" if "guid" in post else "")
        + "</item>"
        for post in posts
    )
    return (
        '<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/" '
        'xmlns:atom="http://www.w3.org/2005/Atom">'
        f"<channel><title>Notes</title><link>{web.url}/</link>{extra}{items}</channel></rss>"
    )


def sitemap(urls):
    listed = "".join(
        f"<url><loc>{url}</loc><i:image><i:loc>{url}picture</i:loc></i:image></url>" for url in urls
    )
    return (
        '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" '
        f'xmlns:i="http://www.google.com/schemas/sitemap-image/1.1">{listed}</urlset>'
    )


def publish(web, head=""):
    """Gives the site a home page and twenty posts. The platforms below list what is returned."""
    posts = [
        {"id": number, "url": f"{web.url}/posts/{number}/", "title": title, "text": text}
        for number, (title, _, text) in enumerate(DEMO)
    ]
    web.routes["/"] = f"<html><head><title>Notes</title>{head}</head><body>Hello</body></html>"
    for post in posts:
        web.routes[urlsplit(post["url"]).path] = page(post["title"], post["text"])
    return posts


def feed_link(path):
    return f'<link rel="alternate" type="application/rss+xml" href="{path}">'


def blogger(web, shown=lambda post: post["text"]):
    posts = publish(web, feed_link("/feeds/posts/default"))

    def feed(query):
        first = int(query.get("start-index", 1)) - 1
        entries = "".join(
            f"<entry><id>tag:blogger.com,1999:blog-1.post-{post['id']}</id>"
            f"<title>{escape(post['title'])}</title><content>{escape(shown(post))}</content>"
            f"<link rel='alternate' href='{post['url']}'/></entry>"
            for post in posts[first : first + (3 if first == 7 else 7)]
        )
        return (
            "<feed xmlns='http://www.w3.org/2005/Atom' xmlns:s='http://a9.com/-/spec/opensearch'>"
            f"<id>tag:blogger.com,1999:blog-1</id><link rel='alternate' href='{web.url}/'/>"
            f"<link rel='next' href='{web.url}/elsewhere'/>"
            f"<s:totalResults>{len(posts)}</s:totalResults>{entries}</feed>"
        )

    web.routes["/feeds/posts/default"] = feed
    return posts


def blogger_until_jump_break(web):
    return blogger(web, lambda post: f'{post["text"][:9]}<a href="{post["url"]}#more">More</a>')


def wordpress(web):
    """Its pages are short, as if a plugin had lowered the size."""
    posts = publish(web, '<link rel="https://api.w.org/" href="/wp-json/">')

    def api(query):
        number, pages = int(query.get("page", 1)), -(-len(posts) // 8)
        if int(query.get("per_page", 10)) > 100:
            return Reply('{"code": "rest_invalid_param"}', 400)
        if number > pages and posts:
            return Reply('{"code": "rest_post_invalid_page_number"}', 400)
        items = [
            {
                "id": post["id"],
                "link": post["url"],
                "modified_gmt": str(hash(str(post))),
                "title": {"rendered": escape(post["title"])},
                "content": {"rendered": post["text"]},
            }
            for post in posts[number * 8 - 8 : number * 8]
        ]
        if "_fields" in query:
            items = [
                {name: item.get(name) for name in query["_fields"].split(",")} for item in items
            ]
        totals = {"X-WP-Total": len(posts), "X-WP-TotalPages": pages}
        return Reply(json.dumps(items), headers=totals, etag="")

    web.routes["/wp-json/wp/v2/posts"] = api
    return posts


def wordpress_feed(web):
    """Every page has the one ETag, which changes only with the newest post."""
    posts = publish(web, feed_link("/feed/"))
    generator = "<generator>https://wordpress.org/?v=6.8</generator>"

    def feed(query):
        first = (int(query.get("paged", 1)) - 1) * 6
        if first >= len(posts):
            return Reply("", 404)
        return Reply(
            rss(web, posts[first : first + 6], extra=generator), etag=f'"{posts[0]["id"]}"'
        )

    web.routes["/feed/"] = feed
    return posts


def ghost_without_a_key(web):
    """Its feed has 15 posts and no pages."""
    posts = publish(web, feed_link("/rss/"))
    kinds = "".join(f"<sitemap><loc>/sitemap-{each}.xml</loc></sitemap>" for each in GHOST_KINDS)
    web.routes |= {
        "/rss/": lambda _: rss(web, posts[:15]),
        "/robots.txt": f"User-agent: *\nSitemap: {web.url}/sitemap.xml\nDisallow: /ghost/",
        "/sitemap.xml": f"<sitemapindex>{kinds}</sitemapindex>",
        "/sitemap-posts.xml": lambda _: sitemap(post["url"] for post in posts),
        "/sitemap-pages.xml": sitemap([f"{web.url}/colophon/"]),
        "/colophon/": page("Colophon", "How this site is made."),
    }
    return posts


def ghost(web):
    posts = publish(web)
    web.routes["/robots.txt"] = "User-agent: *\nDisallow: /ghost/"

    def api(query):
        if query.get("key") != "secret":
            return Reply('{"errors": []}', 401)
        number = int(query.get("page", 1))
        items = [
            {**post, "slug": post["id"], "html": post["text"]}
            for post in posts[number * 8 - 8 : number * 8]
        ]
        paging = {"next": number + 1 if number * 8 < len(posts) else None, "total": len(posts)}
        return json.dumps({"posts": items, "meta": {"pagination": paging}})

    web.routes["/ghost/api/content/posts/"] = api
    return posts


def paged_feed(web):
    posts = publish(web, feed_link("/feed/"))

    def feed(query):
        first = (int(query.get("paged", 1)) - 1) * 6
        return rss(web, posts[first : first + 6]) if first < len(posts) else Reply("", 404)

    web.routes["/feed/"] = feed
    return posts


def linked_feed(web, relation="next"):
    posts = publish(web, feed_link("/feed/"))

    def feed(query):
        first = int(query.get("from", 0))
        link = f'<atom:link rel="{relation}" href="?from={first + 6}"/>' * (first + 6 < len(posts))
        return rss(web, posts[first : first + 6], extra=link)

    web.routes["/feed/"] = feed
    return posts


def archived_feed(web):
    return linked_feed(web, relation="prev-archive")


def json_feed(web):
    posts = publish(web)

    def feed(query):
        first = int(query.get("from", 0))
        items = [{**post, "content_text": post["text"]} for post in posts[first : first + 6]]
        more = {"next_url": f"{web.url}/feed.json?from={first + 6}"} if items else {}
        return json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": items, **more})

    web.routes["/feed.json"] = feed
    return posts


def sitemap_only(web):
    posts = publish(web)
    web.routes["/about/"] = page("About", "Who writes this blog, and why they go on with it.")
    web.routes["/uses/"] = page("Uses", "The tools that I like to have on my desk.", date="")
    others = [f"{web.url}{path}" for path in ("/", "/about/", "/uses/", "/tags/bees/")]
    web.routes["/sitemap.xml"] = lambda _: sitemap([*others, *(post["url"] for post in posts)])
    return posts


def text_sitemap(web):
    """robots.txt names a feed as a sitemap too."""
    posts = publish(web)
    web.routes["/robots.txt"] = "Sitemap: /pages.txt\nSitemap: /latest.xml"
    web.routes["/pages.txt"] = lambda _: "\r\n".join(post["url"] for post in posts)
    web.routes["/latest.xml"] = lambda _: rss(web, posts[:2])
    return posts


def short_feed_of_excerpts(web):
    posts = sitemap_only(web)
    web.routes["/index.xml"] = lambda _: rss(web, posts[:5], full=False)
    return posts
