from django.db import migrations, models


def number_namings(apps, schema_editor):
    apps.get_model("services", "Region").objects.update(naming=models.F("member_id"))


class Migration(migrations.Migration):
    dependencies = [("services", "0003_routing")]

    operations = [
        migrations.AddField(
            model_name="caller",
            name="emptied",
            field=models.TextField(db_default="", default="", editable=False),
        ),
        migrations.AddField(
            model_name="service",
            name="emptied",
            field=models.TextField(db_default="", default="", editable=False),
        ),
        migrations.AddField(
            model_name="measurement", name="stated_time", field=models.BigIntegerField(null=True)
        ),
        migrations.AddIndex(
            model_name="measurement",
            index=models.Index(
                condition=models.Q(("stated_time__isnull", False)),
                fields=["stated_time"],
                name="services_calls_ahead",
            ),
        ),
        migrations.AddField(
            model_name="region", name="naming", field=models.BigIntegerField(default=0)
        ),
        migrations.RunPython(number_namings, migrations.RunPython.noop),
    ]
