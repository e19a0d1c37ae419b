from recommender.services.admin import callers, categories, regions, services  # noqa: F401
