"""Keeping every blog's lists up to date, with the indexes of large blogs saved in a snapshot."""

from collections.abc import Mapping
from typing import Any

from blogrec.constants import BLOGS
from blogrec.models import Blog, Method
from recsite.core import domains
from recsite.core.domains import Built
from recsite.core.progress import Progress
from recsite.core.snapshots import rebuilds
from recsite.core.snapshots.overlay import open_newest
lazy from blogrec.operations import ranking

# A smaller blog is ranked whole in a fraction of a second, so it needs no saved index.
LARGE_BLOG = 500


def build(progress: Progress, reusing: Mapping[str, Any] | None = None) -> Built:
    """Rank every blog or, given the last snapshot, those that have changed."""
    arrays: dict[str, Any] = {}
    for key in Blog.objects.values_list("pk", flat=True).order_by("pk"):
        if not (blog := Blog.objects.filter(pk=key).first()):
            continue
        is_ranked = reusing is not None and blog.ranked == blog.revision
        needs_index = blog.method == Method.HYBRID and _is_large(blog)
        if is_ranked and not needs_index:
            continue
        saved = ranking.saved_index(blog, reusing or {})
        if not (is_ranked and saved and saved.revision == blog.revision):
            saved = ranking.rank_whole(blog, progress)
        if needs_index and saved:
            arrays |= saved.packed(blog)
    return Built(arrays, {})


def update_quickly(blog: Blog, progress: Progress) -> bool:
    """Bring a blog's lists up to date. False if that takes a new snapshot."""
    blog = Blog.objects.filter(pk=blog.pk).first() or Blog()
    if blog.ranked == blog.revision:
        return True
    if not _is_large(blog):
        ranking.rank_whole(blog, progress)
        return True
    current = open_newest(domains.named(BLOGS))
    saved = ranking.saved_index(blog, current.model if current else {})
    return saved is not None and ranking.rank_changes(blog, saved, progress)


def update_here(blog: Blog, progress: Progress) -> None:
    """For commands and imports, which end only when their posts are in the answers."""
    if not update_quickly(blog, progress):
        rebuilds.compact.run_here(progress, domain=BLOGS)


def _is_large(blog: Blog) -> bool:
    return blog.public_posts[LARGE_BLOG - 1 :].exists()
