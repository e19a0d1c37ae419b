"""Why two posts were matched."""

from collections.abc import Sequence
from typing import NamedTuple

from blogrec.models import Post
from blogrec.operations import documents
from recsite.ml.side_process import SideProcess

# This many other posts show which words are common on the blog.
BACKGROUND_POSTS = 60

_explanation = SideProcess("blogrec.engine.explanation")


class Shared(NamedTuple):
    words: list[str]
    phrases: list[str]
    tags: list[str]


def what_they_share(post: Post, others: Sequence[Post]) -> list[Shared]:
    """For each other post, the terms that weigh most in the match."""
    if not others:
        return []
    # Keys are hashes, so their order is a fair sample that an index can give.
    sample = post.blog.public_posts.order_by("key").values_list("pk", flat=True)[:BACKGROUND_POSTS]
    ids = list(dict.fromkeys([post.pk, *(other.pk for other in others), *sample]))
    found = _explanation.call("shared_terms", list(documents.read(ids)), len(others))
    return [Shared(*each) for each in found]
