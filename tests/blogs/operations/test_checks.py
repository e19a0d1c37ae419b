from blogrec.models import Blog
from blogrec.operations.checks import check_page
from tests.blogs.mock_blogs import URLS

SITE = "https://notes.example"
CAUSES = {
    URLS[5]: "related posts. If the page shows none",
    "/5/": "related posts. If the page shows none",
    "5": "related posts. If the page shows none",
    "www.notes.example/5": "related posts. If the page shows none",
    URLS[1]: "withdrawn through the API",
    URLS[2]: "turned related posts off",
    URLS[19]: "enough in common",
    "https://old.example/0": "host aliases",
    "https://old.example/bees": "is on old.example, and the blog is on notes.example",
    URLS[0] + "?view=dark": "canonical link",
    f"{SITE}/fresh": "being computed",
    SITE: "home page",
    "/": "home page",
    "notes.example": "home page",
    f"{SITE}/about/": "is a standing page",
    "/about/": "is a standing page",
    f"{SITE}/tag/bees/": "list of posts",
    f"{SITE}/secret/": "password-protected",
    "/unknown/": "No post has this address",
    "my latest post": "not an address",
}


def test_check_this_page_names_the_cause(notes, load, api):
    load([{"url": f"{SITE}/secret/", "title": "S", "password": "x"}], "--no-rebuild")
    api("DELETE", "blogs/notes/posts", url=URLS[1])
    api("PATCH", "blogs/notes/posts", {"shows_related": False}, url=URLS[2])
    api("POST", "blogs/notes/posts", {"url": f"{SITE}/fresh", "title": "T"})
    said = {url: check_page(Blog.objects.get(), url).text for url in CAUSES}
    assert {url: text for url, text in said.items() if CAUSES[url] not in text} == {}
