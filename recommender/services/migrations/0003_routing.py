import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("services", "0002_job_names"),
    ]

    operations = [
        migrations.CreateModel(
            name="Category",
            fields=[
                (
                    "id",
                    models.AutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=765, unique=True)),
                ("public", models.BooleanField(default=False)),
                (
                    "check_path",
                    models.CharField(blank=True, db_default="", default="", max_length=2000),
                ),
            ],
            options={
                "verbose_name_plural": "categories",
            },
        ),
        migrations.CreateModel(
            name="Check",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("time", models.BigIntegerField(db_index=True)),
                ("seconds", models.FloatField(null=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="CheckStatus",
            fields=[
                (
                    "service",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="status",
                        serialize=False,
                        to="services.service",
                    ),
                ),
                ("url", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[("up", "Up"), ("down", "Down"), ("not checked", "Not Checked")],
                        default="not checked",
                        max_length=12,
                    ),
                ),
                ("since", models.DateTimeField()),
                ("streak", models.IntegerField(default=0)),
                ("checked", models.DateTimeField()),
                ("last_good", models.DateTimeField(null=True)),
                ("detail", models.CharField(blank=True, db_default="", default="", max_length=200)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="service",
            name="enabled",
            field=models.BooleanField(db_default=True, default=True),
        ),
        migrations.AddField(
            model_name="service",
            name="weight",
            field=models.FloatField(
                blank=True,
                db_default=1,
                default=1,
                help_text="Its share of the traffic among services that are about equally good. With 0 it is a standby.",
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(1000000),
                ],
            ),
        ),
        migrations.AddIndex(
            model_name="service",
            index=models.Index(fields=["category"], name="services_by_category"),
        ),
        migrations.AddIndex(
            model_name="service",
            index=models.Index(
                condition=models.Q(("enabled", False)), fields=["id"], name="services_drained"
            ),
        ),
        migrations.AddField(
            model_name="check",
            name="service",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="services.service"
            ),
        ),
    ]
