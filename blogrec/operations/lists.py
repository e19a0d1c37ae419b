"""Each post's stored list of related posts."""

from collections import defaultdict
from collections.abc import Mapping

from blogrec import limits
from blogrec.models import Blog, Method, Post, Rule, Suggestion
from recsite.core import db

Ranked = list[tuple[int, float]]  # Posts' primary keys and their scores, best first.

HIGHEST_SCORE: dict[str, float] = {Method.HYBRID: 1.0, Method.JACCARD: 3.0}


def stored(post: Post) -> Ranked:
    return list(
        Suggestion.objects.filter(post=post).order_by("place").values_list("other", "score")
    )


def with_rules(method: str, lists: Mapping[int, Ranked]) -> dict[int, Ranked]:
    """Pinned posts first, with the highest score, and excluded ones left out."""
    rules: dict[int, dict[int, str]] = defaultdict(dict)
    found = Rule.objects.filter(post__in=list(lists)).order_by("pk")
    for post, other, kind in found.values_list("post", "other", "kind"):
        rules[post][other] = kind
    return dict(lists) | {
        post: [
            *((other, HIGHEST_SCORE[method]) for other in ruled if ruled[other] == Rule.Kind.PIN),
            *(each for each in lists[post] if each[0] not in ruled),
        ]
        for post, ruled in rules.items()
    }


def replace(blog: Blog, lists: Mapping[int, Ranked]) -> None:
    """Call it with the blog's row locked, so that no rule changes meanwhile."""
    Suggestion.objects.filter(post__in=list(lists)).delete()
    rows = [
        (post, place, *each)
        for post, ranked in with_rules(blog.method, lists).items()
        for place, each in enumerate(ranked[: limits.RELATED_POSTS])
    ]
    names = ("post_id", "place", "other_id", "score")
    if rows:
        db.insert_many(
            Suggestion, dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))
        )
