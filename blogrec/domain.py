from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

from blogrec.constants import BLOGS
from recsite.core.domains import Built, Changes, Domain, Listing, Overview, Page, Summary, register
from recsite.core.progress import Progress

if TYPE_CHECKING:
    import numpy as np

# The index of each large blog, packed under the blog's primary key.
Arrays = Mapping[str, Any]


class Blogs(Domain[Arrays]):
    """Answers come from the database. The snapshot only makes it quick to add a post."""

    name = BLOGS
    title = "Blogs"
    part = "blog"
    question = "Which posts should a reader see next?"
    first_step = Page("Add a blog", "add", "admin:blogrec_blog_add")
    pages = [
        Page("Blogs", "rss_feed", "admin:blogrec_blog_changelist"),
        Page("Posts", "article", "admin:blogrec_post_changelist"),
        first_step,
    ]
    demo_request = "blogs/demo/related?url=https://demo.example/demo-blog/catching-a-swarm"
    change_kinds = ("blogs",)
    answers_from_snapshot = False
    compaction_age = timedelta(hours=1)

    def has_data(self) -> bool:
        from blogrec.models import Blog

        return Blog.objects.exists()

    def format_version(self) -> int:
        return 2

    def build(self, progress: Progress) -> Built:
        from blogrec.operations import builds

        return builds.build(progress)

    def compact(self, model: Arrays, summary: Summary, progress: Progress) -> Built:
        from blogrec.operations import builds

        return builds.build(progress, reusing=model)

    def load(self, arrays: Mapping[str, np.ndarray]) -> Arrays:
        """A job unpacks the index that it needs, so that no web worker loads the engine."""
        return arrays

    def overlay(self, model: Arrays, update: Changes) -> None:
        """Each post records its own revision, so the job that updates lists finds the changes."""

    def warm_up(self, model: Arrays) -> None:
        """No kernel runs when a page is viewed."""

    def overview(self, summary: Summary) -> Overview:
        from blogrec.models import Blog, Post

        if not (blogs := Blog.objects.count()):
            return Overview()
        scored = Blog.objects.exclude(quality="").order_by("-evaluated").first()
        return Overview(
            {"Blogs": blogs, "Posts": Post.objects.filter(withdrawn="").count()},
            f"{scored}: {scored.quality}" if scored else "",
        )

    def create_demo(self, progress: Progress) -> None:
        from blogrec.importing import demo

        demo.create()

    def evaluate(self, subject: str | None, progress: Progress) -> Listing:
        from blogrec.operations import blogs, evaluation

        return evaluation.evaluate(
            blogs.get(subject) if subject else blogs.the_only_one(), progress
        )

    def exports(self) -> Mapping[str, Callable[[], Listing]]:
        from blogrec.importing import exports
        from blogrec.models import Blog

        return {f"posts-{b.public_id}": partial(exports.posts, b) for b in Blog.objects.all()}


register(Blogs())
