from blogrec.admin import blogs, posts  # noqa: F401
