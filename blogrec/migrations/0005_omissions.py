import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("blogrec", "0004_moves_editions_and_local_dates"),
    ]

    operations = [
        migrations.CreateModel(
            name="Omission",
            fields=[
                (
                    "id",
                    models.AutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.BigIntegerField()),
                ("reason", models.CharField(max_length=60)),
                (
                    "blog",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="blogrec.blog",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("blog"), models.F("key"), name="one_omission_per_address"
                    )
                ],
            },
        ),
    ]
