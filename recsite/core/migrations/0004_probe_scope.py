from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0003_sent_form"),
    ]

    operations = [
        migrations.AlterField(
            model_name="apikey",
            name="scope",
            field=models.CharField(
                choices=[
                    ("read", "Read"),
                    ("write", "Read and write"),
                    ("probe", "Probe: only what a monitoring agent needs"),
                ],
                default="read",
                max_length=10,
            ),
        ),
    ]
