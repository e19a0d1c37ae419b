from django.apps import AppConfig

from recommender.services.operations.overrides import fixed_settings


class ServicesConfig(AppConfig):
    name = "recommender.services"
    default_auto_field = "django.db.models.AutoField"

    def ready(self) -> None:
        # A bad setting stops start-up, and not the first build.
        fixed_settings()
