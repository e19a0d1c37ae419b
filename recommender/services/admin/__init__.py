from recommender.services.admin import callers, regions, services  # noqa: F401
