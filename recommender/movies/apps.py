from django.apps import AppConfig


class MoviesConfig(AppConfig):
    name = "recommender.movies"
    default_auto_field = "django.db.models.AutoField"
