from typing import Any

from django.db import migrations


def describe_older_jobs(apps: Any, schema_editor: Any) -> None:
    jobs = apps.get_model("core", "Job").objects
    # Nothing recorded who was erased after them.
    jobs.update(may_name_erased=True)
    for build in jobs.filter(kind__in=["core.full_build", "core.compact"], finished=None):
        jobs.filter(pk=build.pk).update(state="queued", mutex=f"build {build.domain}")


class Migration(migrations.Migration):
    dependencies = [("core", "0005_job_mutex_and_origin")]
    operations = [migrations.RunPython(describe_older_jobs)]
