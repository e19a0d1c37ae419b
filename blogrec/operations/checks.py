"""“Check this page”: what the widget gets for an address, and the cause if that is nothing."""

from typing import NamedTuple

from blogrec.models import Blog, Omission, Post
from blogrec.operations import posts, related
from blogrec.serving.addresses import Address, blog_hosts, host_of
from blogrec.serving.paths import could_be_post, is_list_of_posts
from recsite.core.errors import NotFoundError


class Verdict(NamedTuple):
    text: str
    post: Post | None = None
    is_shown: bool = False


def check_page(blog: Blog, typed: str) -> Verdict:
    url = posts.address_in(blog, typed)
    try:
        post = posts.find(blog, url)
    except NotFoundError:
        return _why_unknown(blog, url)
    if not post.shows_related:
        return Verdict("You have turned related posts off under this post.", post)
    if count := len(related.related_to(blog.public_id, post.url, related.DEFAULT_LIMIT)):
        return Verdict(
            f"This address gets {count} related post{'s' * (count > 1)}. If the page shows none,"
            " check that its source has the script tag, that its canonical link is this address,"
            " and that its content security policy allows this site.",
            post,
            is_shown=True,
        )
    if post.revision > blog.ranked:
        return Verdict("This post is new or has changed, and its list is being computed.", post)
    return Verdict(
        "No other post in this post's language has enough in common with it, or those that do are"
        " hidden, excluded or copies of it. You can pin one.",
        post,
    )


def _why_unknown(blog: Blog, url: str) -> Verdict:
    address = Address.of(url)
    for post in blog.post_set.filter(key=address.key).order_by("withdrawn")[:1]:
        if post.withdrawn:
            return Verdict(f"This post has been withdrawn: {post.withdrawn}.", post)
        return Verdict(
            f"There is a post with this path at {host_of(post.url)}. If {address.host} shows the"
            " same blog, add it to the host aliases.",
            post,
        )
    path = address.place.partition("?")[0]
    if near := blog.public_posts.filter(key=Address(address.host, f"{path}?", "").key).first():
        return Verdict(
            "There is a post at this address without its query, which could name another post."
            " Give the page a canonical link, or the tag a data-url.",
            near,
        )
    return Verdict(_why_never_stored(blog, url))


def _why_never_stored(blog: Blog, url: str) -> str:
    address, example = Address.of(url), blog.public_posts.values_list("url", flat=True).first()
    if omitted := Omission.objects.filter(blog=blog, key=address.key).first():
        return (
            f"This page was left out when the blog was last read: {omitted.reason}. Only public"
            " posts get a list, or show in one."
        )
    if not example:
        return f"This blog has no posts yet. {blog.refresh_error}".strip()
    if not address.host:
        return f"This is not an address. Give one such as {example}"
    if address.host not in {host_of(example), *blog_hosts(blog.site_url, blog.aliases)}:
        return f"This address is on {address.host}, and the blog is on {host_of(example)}."
    if address.place in ("?", Address.of(blog.site_url).place):
        return "This is the blog's home page. Related posts show only under a post."
    if is_list_of_posts(url):
        return "This page is a list of posts. Related posts show only under a single post."
    if not could_be_post(url):
        return "This is a standing page of the site, not a post. Only posts get a list."
    fix = "refresh the blog" if blog.source else "import it"
    return (
        "No post has this address. Standing pages, drafts and private posts are never stored."
        f" If it is a new, public post, {fix}."
    )
