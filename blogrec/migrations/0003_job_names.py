from typing import Any

from django.db import migrations

# Format 1 stored the path of each job's function.
NAMES = {
    "blogrec.tasks.import_posts": "blogs.import_posts",
    "blogrec.tasks.refresh": "blogs.refresh",
    "blogrec.tasks.update_lists": "blogs.update_lists",
    "blogrec.tasks.evaluate": "blogs.evaluate",
}


def name_jobs(apps: Any, schema_editor: Any) -> None:
    for path, name in NAMES.items():
        apps.get_model("core", "Job").objects.filter(kind=path).update(kind=name)


class Migration(migrations.Migration):
    dependencies = [("blogrec", "0002_dates_for_old_files"), ("core", "0001_initial")]
    operations = [migrations.RunPython(name_jobs)]
