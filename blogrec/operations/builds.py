"""Keeping every blog's lists up to date, with the indexes of large blogs saved in a snapshot."""

from typing import Any

from blogrec.constants import BLOGS, Indexes
from blogrec.models import Blog, Method
from recsite.core import domains
from recsite.core.domains import Built
from recsite.core.progress import Progress
from recsite.core.snapshots import rebuilds
from recsite.core.snapshots.overlay import open_newest

# A smaller blog is ranked whole in a fraction of a second, so it needs no saved index.
LARGE_BLOG = 500


def build(progress: Progress, reusing: Indexes | None = None) -> Built:
    """Rank every blog or, given the last snapshot, those that have changed."""
    arrays: dict[str, Any] = {}
    for key in Blog.objects.values_list("pk", flat=True).order_by("pk"):
        if not (blog := Blog.objects.filter(pk=key).first()):
            continue
        is_large, index = _is_large(blog), (reusing or {}).get(key, {})
        needs_index = is_large and blog.method == Method.HYBRID
        is_saved = bool(index) and index["revision"][0] == blog.revision
        if reusing is None or blog.ranked != blog.revision or (needs_index and not is_saved):
            from blogrec.operations import ranking

            index = ranking.rank_whole(blog, progress)
        if needs_index:
            arrays |= {f"{key}/{name}": array for name, array in index.items()}
    return Built(arrays, {})


def update_quickly(blog: Blog, progress: Progress) -> bool:
    """Bring a blog's lists up to date. False if that takes a new snapshot."""
    blog = Blog.objects.filter(pk=blog.pk).first() or Blog()
    if blog.ranked == blog.revision:
        return True
    from blogrec.operations import ranking

    if not _is_large(blog):
        ranking.rank_whole(blog, progress)
        return True
    current = open_newest(domains.named(BLOGS))
    index = current.model.get(blog.pk) if current else None
    return index is not None and ranking.rank_changes(blog, index, progress)


def update_here(blog: Blog, progress: Progress) -> None:
    """For commands and imports, which end only when their posts are in the answers."""
    if not update_quickly(blog, progress):
        rebuilds.compact.run_here(progress, domain=BLOGS)


def _is_large(blog: Blog) -> bool:
    return blog.public_posts[LARGE_BLOG - 1 :].exists()
