from typing import Any

from django.db import migrations

# Format 1 stored the path of each job's function.
NAMES = {
    "recommender.movies.merging.move_opinions": "movies.move_opinions",
    "recommender.movies.catalogue.sweep": "movies.sweep",
    "recommender.movies.tasks.import_likes": "movies.import_likes",
    "recommender.movies.tasks.import_export": "movies.import_export",
    "recommender.movies.tasks.import_movies": "movies.import_movies",
}


def name_jobs(apps: Any, schema_editor: Any) -> None:
    for path, name in NAMES.items():
        apps.get_model("core", "Job").objects.filter(kind=path).update(kind=name)


class Migration(migrations.Migration):
    dependencies = [("movies", "0001_initial"), ("core", "0001_initial")]
    operations = [migrations.RunPython(name_jobs)]
