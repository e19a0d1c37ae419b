"""A table of a blog's lists."""

from collections.abc import Iterator, Sequence
from typing import Any

lazy import numpy as np

from blogrec.models import Blog, Post, Suggestion
from blogrec.operations import lists, posts
from recsite.core.domains import Listing
from recsite.core.progress import Progress
lazy from blogrec.operations import ranking

POSTS_PER_QUERY = 1_000


def related(
    blog: Blog, urls: Sequence[str] | None, method: str, limit: int, progress: Progress
) -> Listing:
    """The lists of these posts, or of all. By the blog's own method, they are what readers get."""
    asked = [posts.find(blog, url).pk for url in urls or []]
    facts = Post.objects.filter(withdrawn="").values_list(
        "pk", "url", "title", "hidden", "shows_related", named=True
    )
    if urls is None or method != blog.method:
        known = {post.pk: post for post in facts.filter(blog=blog).order_by("pk")}
        asked = asked or list(known)
    else:
        others = Suggestion.objects.filter(post__in=asked).values_list("other", flat=True)
        known = {post.pk: post for post in facts.filter(pk__in=[*asked, *others])}
    asked = list(dict.fromkeys(asked))
    batches = (
        _stored(asked)
        if method == blog.method
        else _computed(blog, method, list(known), asked, progress)
    )

    def rows() -> Iterator[tuple[Any, ...]]:
        for post, ranked in (each for batch in batches for each in batch.items()):
            if post in known and known[post].shows_related:
                shown = [each for each in ranked if each[0] in known and not known[each[0]].hidden]
                for rank, (other, score) in enumerate(shown[:limit], 1):
                    yield known[post].url, rank, known[other].url, score, known[other].title

    return Listing(["url", "rank", "related_url", "score", "title"], rows())


def _stored(ids: list[int]) -> Iterator[dict[int, lists.Ranked]]:
    for first in range(0, len(ids), POSTS_PER_QUERY):
        batch: dict[int, lists.Ranked] = {post: [] for post in ids[first : first + POSTS_PER_QUERY]}
        found = Suggestion.objects.filter(post__in=list(batch)).order_by("post_id", "place")
        for post, other, score in found.values_list("post", "other", "score"):
            batch[post].append((other, score))
        yield batch


def _computed(
    blog: Blog, method: str, ids: list[int], asked: list[int], progress: Progress
) -> Iterator[dict[int, lists.Ranked]]:
    progress.step(f"Ranking by {method}", len(ids))
    rows = np.searchsorted(ids, asked)
    batches = ranking.by_post(
        np.array(ids, int), rows, ranking.compute(blog, method, ids, rows, progress)
    )
    return (lists.with_rules(method, batch) for batch in batches)
