from typing import Any

from django.db import migrations

# Format 1 stored the path of each job's function.
NAMES = {
    "recsite.core.rebuilds.full_build": "core.full_build",
    "recsite.core.rebuilds.fold": "core.compact",
    "recsite.core.tasks.clean_up": "core.clean_up",
}


def name_jobs(apps: Any, schema_editor: Any) -> None:
    for path, name in NAMES.items():
        apps.get_model("core", "Job").objects.filter(kind=path).update(kind=name)


class Migration(migrations.Migration):
    dependencies = [("core", "0001_initial")]
    operations = [migrations.RunPython(name_jobs)]
