"""The names by which the core knows this recommender."""

from typing import Any

BLOGS = "blogs"

# The arrays of each large blog's index, by the blog's primary key.
Indexes = dict[int, dict[str, Any]]
