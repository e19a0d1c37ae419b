"""Why two posts were matched, and why a page shows nothing."""

from collections.abc import Sequence
from typing import NamedTuple

from blogrec.models import Blog, Post
from blogrec.operations import posts, related
from blogrec.serving.addresses import Address
from recsite.core.errors import NotFoundError

# This many other posts show which words are common on the blog.
BACKGROUND_POSTS = 60


class Shared(NamedTuple):
    words: list[str]
    phrases: list[str]
    tags: list[str]


def what_they_share(post: Post, others: Sequence[Post]) -> list[Shared]:
    """For each other post, the terms that weigh most in the match."""
    if not others:
        return []
    from blogrec.engine.explanation import shared_terms
    from blogrec.operations import documents

    # Keys are hashes, so their order is a fair sample that an index can give.
    sample = post.blog.public_posts.order_by("key").values_list("pk", flat=True)[:BACKGROUND_POSTS]
    ids = list(dict.fromkeys([post.pk, *(other.pk for other in others), *sample]))
    return [Shared(*each) for each in shared_terms(list(documents.read(ids)), len(others))]


class Verdict(NamedTuple):
    text: str
    post: Post | None = None
    is_shown: bool = False


def check_page(blog: Blog, url: str) -> Verdict:
    """What the widget gets for this address, and the cause if that is nothing."""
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
            f"There is a post with this path at {Address.of(post.url).host}. If {address.host}"
            " shows the same blog, add it to the host aliases.",
            post,
        )
    path = address.place.partition("?")[0]
    if near := blog.public_posts.filter(key=Address(address.host, f"{path}?", "").key).first():
        return Verdict(
            "There is a post at this address without its query, which could name another post."
            " Give the page a canonical link, or the tag a data-url.",
            near,
        )
    if not blog.public_posts.exists():
        return Verdict(" ".join(["This blog has no posts yet.", blog.refresh_error]).strip())
    fix = "Refresh the blog" if blog.source else "Import it"
    return Verdict(f"No post has this address. {fix} if it is a new, public post.")
