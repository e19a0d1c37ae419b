from django.apps import AppConfig


class BlogsConfig(AppConfig):
    name = "blogrec"
    verbose_name = "Blogs"
    default_auto_field = "django.db.models.AutoField"
