"""Computing a blog's lists: all of them, or those that a few changed posts affect."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from django.db import transaction

from blogrec import limits
from blogrec.engine import hybrid
from blogrec.engine.index import Index
from blogrec.engine.terms import count_terms
from blogrec.models import Blog, Method, Post, Suggestion
from blogrec.operations import documents, lists
from recsite.core import db
from recsite.core.progress import Progress
from recsite.ml import bundles
lazy from blogrec.engine import exhaustive

LISTS_PER_TRANSACTION = 1_000
# With more changes than this since a blog's index was built, it is built again.
MOST_OVERLAID = 50


class SavedIndex(NamedTuple):
    """A large blog's index, as the snapshot keeps it."""

    content: Index
    ids: np.ndarray  # The primary key of each row's post.
    revision: int

    def packed(self, blog: Blog) -> dict[str, np.ndarray]:
        return bundles.pack(self, f"{blog.pk}.")


def saved_index(blog: Blog, snapshot: Mapping[str, np.ndarray]) -> SavedIndex | None:
    is_saved = f"{blog.pk}.ids" in snapshot
    return bundles.unpack(SavedIndex, snapshot, f"{blog.pk}.") if is_saved else None


def rank_whole(blog: Blog, progress: Progress) -> SavedIndex | None:
    """Store every list. Returns the index, if the method has one, for `rank_changes` to use."""
    ids = documents.ids_of(blog.public_posts)
    progress.step(f"Reading the posts of {blog}", len(ids))
    saved = None
    if blog.method == Method.HYBRID and ids:
        index = Index.build(documents.read(ids, progress, documents.editions_of(blog)))
        ranked = hybrid.rank(index, limits.RELATED_POSTS)
        saved = SavedIndex(index, np.array(ids), blog.revision)
    else:
        ranked = compute(blog, Method.JACCARD, ids, np.arange(len(ids)), progress)
    progress.step(f"Storing the lists of {blog}", len(ids))
    _store(blog, by_post(np.array(ids, int), np.arange(len(ids)), ranked), progress)
    return saved


def rank_changes(blog: Blog, saved: SavedIndex, progress: Progress) -> bool:
    """Store the lists that have changed. False if there are too many changes for this way."""
    if blog.method != Method.HYBRID or not blog.ranked:
        return False
    since = Post.objects.filter(blog=blog, revision__gt=min(saved.revision, blog.ranked))
    changed = sorted(since.values_list("pk", "withdrawn", "revision")[: MOST_OVERLAID + 1])
    if len(changed) > MOST_OVERLAID:
        return False
    added = [post for post, withdrawn, _ in changed if not withdrawn]
    removed = np.flatnonzero(np.isin(saved.ids, [post for post, _, _ in changed]))
    index = saved.content.overlay(removed, documents.read(added, None, documents.editions_of(blog)))
    ranked = hybrid.rank(index, limits.RELATED_POSTS)
    ids = np.concatenate([saved.ids, np.array(added, int)])

    news = [post for post, _, revision in changed if revision > blog.ranked]
    had_news = Suggestion.objects.filter(other__in=news).values_list("post", flat=True)
    affected = np.isin(ids, [*news, *had_news])
    affected |= np.isin(ranked.related, np.flatnonzero(np.isin(ids, news))).any(axis=1)
    affected[removed] = False
    rows = np.flatnonzero(affected)
    _store(blog, by_post(ids, rows, hybrid.Lists(*(each[rows] for each in ranked))), progress)
    return True


def compute(
    blog: Blog, method: str, ids: Sequence[int], rows: np.ndarray, progress: Progress
) -> hybrid.Lists:
    """The lists of some of these posts by either method, which are not stored."""
    if method == Method.HYBRID:
        index = Index.build(documents.read(ids, progress, documents.editions_of(blog)))
        ranked = hybrid.rank(index, limits.RELATED_POSTS)
        return hybrid.Lists(*(each[rows] for each in ranked))
    scorer = exhaustive.jaccard(count_terms(documents.read(ids, progress)))
    return exhaustive.rank_all(scorer, len(ids), rows, limits.RELATED_POSTS)


def by_post(
    ids: np.ndarray, rows: np.ndarray, ranked: hybrid.Lists
) -> Iterator[dict[int, lists.Ranked]]:
    """The lists of `rows` in batches, with primary keys in place of rows."""
    for first in range(0, len(rows), LISTS_PER_TRANSACTION):
        some = slice(first, first + LISTS_PER_TRANSACTION)
        related, scores = ranked.related[some], ranked.scores[some].astype(float).round(6)
        columns = (ids[rows[some]], (related >= 0).sum(axis=1), ids[related], scores)
        yield {
            post: list(zip(others[:size], values, strict=False))
            for post, size, others, values in zip(*(c.tolist() for c in columns), strict=True)
        }


def _store(blog: Blog, batches: Iterator[dict[int, lists.Ranked]], progress: Progress) -> None:
    """`blog` was read before its posts were. Gives way to a worker that has later posts."""
    ours = Blog.objects.filter(pk=blog.pk, claimed__lte=blog.revision)
    progress.confirm()
    for batch in batches:
        with transaction.atomic():
            if not ours.update(claimed=blog.revision):
                return
            lists.replace(blog, batch)
        progress.advance(len(batch))
        db.let_writers_pass()
    ours.update(claimed=blog.revision, ranked=blog.revision)
