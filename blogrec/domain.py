from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import partial
from typing import Any

lazy import numpy as np

from blogrec.constants import BLOGS
from recsite.core.domains import Built, Changes, Domain, Listing, Overview, Page, Summary, register
from recsite.core.progress import Progress
lazy from blogrec.importing import demo, exports
lazy from blogrec.models import Blog, Post
lazy from blogrec.operations import blogs, builds, evaluation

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
        return Blog.objects.exists()

    def format_version(self) -> int:
        return 2

    def build(self, progress: Progress) -> Built:
        return builds.build(progress)

    def compact(self, model: Arrays, summary: Summary, progress: Progress) -> Built:
        return builds.build(progress, reusing=model)

    def load(self, arrays: Mapping[str, np.ndarray]) -> Arrays:
        """A job unpacks the index that it needs, so that no web worker loads the engine."""
        return arrays

    def overlay(self, model: Arrays, update: Changes) -> None:
        """Each post records its own revision, so the job that updates lists finds the changes."""

    def warm_up(self, model: Arrays) -> None:
        """No kernel runs when a page is viewed."""

    def overview(self, summary: Summary) -> Overview:
        if not (count := Blog.objects.count()):
            return Overview()
        sizes = {"Blogs": count, "Posts": Post.objects.filter(withdrawn="").count()}
        if scored := Blog.objects.exclude(quality="").order_by("-evaluated").first():
            return Overview(sizes, f"{scored}: {scored.quality}")
        is_waiting = Blog.objects.filter(evaluated=None).exists()
        return Overview(sizes, "not measured yet" if is_waiting else "")

    def create_demo(self, progress: Progress) -> None:
        demo.create()

    def evaluate(self, subject: str | None, progress: Progress) -> Listing:
        return evaluation.evaluate(
            blogs.get(subject) if subject else blogs.the_only_one(), progress
        )

    def exports(self) -> Mapping[str, Callable[[], Listing]]:
        return {f"posts-{b.public_id}": partial(exports.posts, b) for b in Blog.objects.all()}


register(Blogs())
