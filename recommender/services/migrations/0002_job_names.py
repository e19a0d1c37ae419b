from typing import Any

from django.db import migrations

# Format 1 stored the path of each job's function.
NAMES = {"recommender.services.tasks.import_measurements": "services.import_measurements"}


def name_jobs(apps: Any, schema_editor: Any) -> None:
    for path, name in NAMES.items():
        apps.get_model("core", "Job").objects.filter(kind=path).update(kind=name)


class Migration(migrations.Migration):
    dependencies = [("services", "0001_initial"), ("core", "0001_initial")]
    operations = [migrations.RunPython(name_jobs)]
