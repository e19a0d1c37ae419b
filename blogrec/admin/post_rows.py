"""The rows of a post's page: each other post, and whether readers see it there."""

from collections.abc import Iterator
from typing import NamedTuple

from blogrec.models import Post, Rule
from blogrec.operations import lists, reasons
from blogrec.operations.related import DEFAULT_LIMIT

SUGGESTIONS_SHOWN = 10


class Row(NamedTuple):
    post: Post
    state: str  # What readers see, and why.
    is_seen: bool = False
    rule: str = ""
    score: float | None = None
    shared: reasons.Shared | None = None


def rows_of(post: Post, freed: Post | None = None) -> list[Row]:
    """`freed` has just lost its pin or its exclusion, and has a row even if it is in no list."""
    ranked = dict([] if post.withdrawn else lists.stored(post))
    rules = {rule.other_id: rule for rule in post.rules.select_related("other").order_by("pk")}
    found = Post.objects.filter(withdrawn="").in_bulk(ranked)
    listed = [found[key] for key in ranked if key in found]
    visible = [other for other in listed if not other.hidden][:SUGGESTIONS_SHOWN]

    def rows() -> Iterator[Row]:
        shared = reasons.what_they_share(post, visible)
        for place, other in enumerate(visible, 1):
            is_pinned = other.pk in rules
            yield Row(
                other,
                _at_place(post, place, is_pinned),
                post.shows_related and place <= DEFAULT_LIMIT,
                Rule.Kind.PIN if is_pinned else "",
                None if is_pinned else ranked[other.pk],
                shared[place - 1],
            )
        hidden = [other for other in listed[:SUGGESTIONS_SHOWN] if other.hidden]
        ruled = [rule.other for rule in rules.values()]
        for other in dict.fromkeys([*filter(None, [freed]), *ruled, *hidden]):
            if other not in visible:
                kind = rules[other.pk].kind if other.pk in rules else ""
                yield Row(other, _why_unseen(post, other, kind), rule=kind)

    return list(rows())


def _at_place(post: Post, place: int, is_pinned: bool) -> str:
    if not post.shows_related:
        return "Not shown: this post's list is turned off"
    pinned = ", as you pinned it" * is_pinned
    if place > DEFAULT_LIMIT:
        return f"Number {place}{pinned}. Shown only where the list is longer than {DEFAULT_LIMIT}"
    return f"Shown as number {place}{pinned}"


def _why_unseen(post: Post, other: Post, rule: str) -> str:
    if rule == Rule.Kind.EXCLUDE:
        return "Not shown: you excluded it"
    if other.withdrawn:
        cause = f"it has been withdrawn ({other.withdrawn})"
    elif other.hidden:
        cause = "it is hidden from every list"
    elif post.withdrawn:
        cause = "this post has been withdrawn"
    elif post.revision > post.blog.ranked:
        cause = "its place is being worked out"
    else:
        cause = "it is not among the best matches"
    return f"{'Pinned, but not' if rule else 'Not'} shown: {cause}"
