from typing import Any

from django.db import migrations, models


def start_the_log_anew(apps: Any, schema_editor: Any) -> None:
    """Older entries have another form. Their writes are in the tables, which a build now reads."""
    apps.get_model("core", "Snapshot").objects.all().delete()
    following = models.F("position") + 1
    apps.get_model("core", "Counter").objects.update(position=following, floor=following)


class Migration(migrations.Migration):
    dependencies = [("core", "0006_older_jobs")]
    operations = [
        migrations.RenameField("counter", "number", "position"),
        migrations.RenameField("snapshot", "counter", "position"),
        migrations.DeleteModel("Change"),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "domain",
                        "position",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("domain", models.CharField(max_length=20)),
                ("position", models.BigIntegerField()),
                ("touched", models.JSONField()),
                ("size", models.IntegerField()),
                ("needs_rebuild", models.BooleanField()),
                ("created", models.DateTimeField()),
            ],
        ),
        migrations.RunPython(start_the_log_anew),
    ]
