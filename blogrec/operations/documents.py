"""Stored posts in the form that the engine reads."""

from collections.abc import Iterator, Mapping, Sequence

from django.db.models import QuerySet

from blogrec.engine.document import Document
from blogrec.models import Blog, Post
from blogrec.serving.editions import find_editions
from recsite.core.progress import Progress

POSTS_PER_QUERY = 500
_FIELDS = ("title", "content__text", "content__code", "tags", "date", "language")


def ids_of(posts: QuerySet[Post]) -> list[int]:
    return sorted(posts.values_list("pk", flat=True))


def editions_of(blog: Blog) -> dict[int, str]:
    """The edition of each post that is not in the main one."""
    posts = list(blog.public_posts.values_list("pk", "url", "locale"))
    found = find_editions([url for _, url, _ in posts], [locale for _, _, locale in posts])
    return {post[0]: edition for post, edition in zip(posts, found, strict=True) if edition}


def read(
    ids: Sequence[int], progress: Progress | None = None, editions: Mapping[int, str] | None = None
) -> Iterator[Document]:
    """One for each id, in order. A post that has gone meanwhile is empty."""
    for first in range(0, len(ids), POSTS_PER_QUERY):
        some, found = ids[first : first + POSTS_PER_QUERY], {}
        rows = Post.objects.filter(pk__in=some).values_list("pk", *_FIELDS)
        for post, title, text, code, tags, date, language in rows:
            edition, time = (editions or {}).get(post, ""), date.timestamp() if date else 0
            # Detection cannot tell Chinese scripts apart, and within an edition it need not.
            language = language.partition("-")[0] if edition else language
            found[post] = Document(title, text or "", code or "", tags, time, language, edition)
        yield from (found.get(post) or Document("", "") for post in some)
        if progress:
            progress.advance(len(some))
