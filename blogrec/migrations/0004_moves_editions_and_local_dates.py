from typing import Any

from django.db import migrations, models


def prepare_blogs(apps: Any, schema_editor: Any) -> None:
    blogs = apps.get_model("blogrec", "Blog").objects
    blogs.filter(refresh_error="").update(fetched=models.F("refreshed"))
    # The score is worded anew the next time that it is taken.
    blogs.update(evaluated=None)
    # Unchanged feeds and pages are read once more, for their posts' ids, offsets and pictures.
    visits = apps.get_model("blogrec", "LastVisit").objects
    for key in list(visits.values_list("pk", flat=True)):
        memory = visits.get(pk=key).memory
        kept = {name: memory[name] for name in ("plan", "sitemap") if name in memory}
        visits.filter(pk=key).update(memory=kept)


class Migration(migrations.Migration):
    dependencies = [
        ("blogrec", "0003_job_names"),
    ]

    operations = [
        migrations.AddField(
            model_name="blog",
            name="fetched",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="lastvisit",
            name="bookmark",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="post",
            name="locale",
            field=models.CharField(blank=True, max_length=12),
        ),
        migrations.AddField(
            model_name="post",
            name="utc_offset",
            field=models.SmallIntegerField(default=0),
        ),
        migrations.RunPython(prepare_blogs, migrations.RunPython.noop),
    ]
