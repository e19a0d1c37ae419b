"""The name by which the core knows this recommender."""

BLOGS = "blogs"
