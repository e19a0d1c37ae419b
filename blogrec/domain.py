from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

from recsite.core.changes import Touched
from recsite.core.domains import Built, Domain, Overview, Page, Rows, Summary, register
from recsite.core.work import Work

if TYPE_CHECKING:
    import numpy as np

# The arrays of each large blog's index, by the blog's primary key.
Indexes = dict[int, dict[str, Any]]


class Blogs(Domain[Indexes]):
    """Answers come from the database. The snapshot only makes it quick to add a post."""

    name = "blogs"
    title = "Blogs"
    question = "Which posts should a reader see next?"
    first_step = Page("Add a blog", "add", "admin:blogrec_blog_add")
    pages = [
        Page("Blogs", "rss_feed", "admin:blogrec_blog_changelist"),
        Page("Posts", "article", "admin:blogrec_post_changelist"),
        first_step,
    ]
    demo_request = "blogs/demo/related?url=https://demo.example/demo-blog/catching-a-swarm"
    fold_age = timedelta(hours=1)

    def format_version(self) -> int:
        return 1

    def build(self, work: Work) -> Built:
        from blogrec import snapshot

        return snapshot.build(work)

    def fold(self, model: Indexes, summary: Summary, work: Work) -> Built:
        from blogrec import snapshot

        return snapshot.build(work, reusing=model)

    def load(self, arrays: Mapping[str, np.ndarray]) -> Indexes:
        indexes: Indexes = {}
        for name, array in arrays.items():
            blog, _, part = name.partition("/")
            indexes.setdefault(int(blog), {})[part] = array
        return indexes

    def overlay(self, model: Indexes, touched: Touched) -> None:
        """Each post records its own revision, so the job that updates lists finds the changes."""

    def warm_up(self, model: Indexes) -> None:
        """No kernel runs when a page is viewed."""

    def overview(self, summary: Summary) -> Overview:
        from blogrec.models import Blog, Post

        if not (blogs := Blog.objects.count()):
            return Overview()
        scored = Blog.objects.exclude(quality="").order_by("-evaluated").first()
        return Overview(
            {"Blogs": blogs, "Posts": Post.objects.filter(withdrawn="").count()},
            f"{scored.quality}, on {scored}" if scored else "",
        )

    def create_demo(self, work: Work) -> None:
        from blogrec import demo

        demo.create()

    def evaluate(self, subject: str | None, work: Work) -> Rows:
        from blogrec import blogs, evaluation

        return evaluation.evaluate(blogs.get(subject) if subject else blogs.the_only_one(), work)

    def exports(self) -> Mapping[str, Callable[[], Rows]]:
        from blogrec import exports
        from blogrec.models import Blog

        return {f"posts-{b.public_id}": partial(exports.posts, b) for b in Blog.objects.all()}


BLOGS = register(Blogs())
