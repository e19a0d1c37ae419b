from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("movies", "0002_job_names"),
    ]

    operations = [
        migrations.AddField(
            model_name="movie",
            name="available",
            field=models.BooleanField(db_default=True, default=True),
        ),
        migrations.AddField(
            model_name="movie",
            name="folded_labels",
            field=models.TextField(db_default="", default="", editable=False),
        ),
        migrations.AddField(
            model_name="movie",
            name="folded_title",
            field=models.TextField(db_default="", default="", editable=False),
        ),
        migrations.AddField(
            model_name="movie",
            name="released",
            field=models.DateField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="movie",
            name="tags",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="opinion",
            name="precedence",
            field=models.SmallIntegerField(
                choices=[(1, "viewed"), (2, "rated"), (3, "hearted")], null=True
            ),
        ),
    ]
