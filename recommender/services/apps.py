from django.apps import AppConfig


class ServicesConfig(AppConfig):
    name = "recommender.services"
    default_auto_field = "django.db.models.AutoField"
