"""Stored posts in the form that the engine reads."""

from collections.abc import Iterator, Sequence

from django.db.models import QuerySet

from blogrec.engine.terms import Document
from blogrec.models import Post
from recsite.core.progress import Progress

POSTS_PER_QUERY = 500
_FIELDS = ("title", "content__text", "content__code", "tags", "date", "language")


def ids_of(posts: QuerySet[Post]) -> list[int]:
    return sorted(posts.values_list("pk", flat=True))


def read(ids: Sequence[int], progress: Progress | None = None) -> Iterator[Document]:
    """One for each id, in order. A post that has gone meanwhile is empty."""
    for first in range(0, len(ids), POSTS_PER_QUERY):
        some = ids[first : first + POSTS_PER_QUERY]
        rows = Post.objects.filter(pk__in=some).values_list("pk", *_FIELDS)
        found = {
            post: Document(
                title, text or "", code or "", tags, date.timestamp() if date else 0, lang
            )
            for post, title, text, code, tags, date, lang in rows
        }
        yield from (found.get(post) or Document("", "") for post in some)
        if progress:
            progress.advance(len(some))
