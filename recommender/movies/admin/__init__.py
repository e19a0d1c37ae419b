from recommender.movies.admin import movies, users  # noqa: F401
