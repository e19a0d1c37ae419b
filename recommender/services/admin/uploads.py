from django import forms

from recommender.services import tasks
from recommender.services.admin.base import METRIC_CHOICES
from recsite.core.admin.forms import AS_SHOWN, UploadForm
from recsite.core.limits import ID_LENGTH


class MeasurementsForm(UploadForm):
    kind = tasks.import_measurements
    title = "Import measurements"
    route = "admin:services_import"
    # Measurements create and describe both their callers and their services.
    rights = (
        *("services.add_caller", "services.change_caller"),
        *("services.add_service", "services.change_service"),
    )
    usual = ("holds", "unit", "user", "category")
    introduction = (
        "A table with user, service, and response_time or throughput columns, and perhaps ok,"
        " timestamp and ip; a log of curl or JMeter; a matrix; or WS-DREAM's files as published."
        " CSV, Excel, .gz or .zip. With no data yet, the probe command makes such a table."
    )
    holds = forms.ChoiceField(
        label="The file holds",
        choices=[
            ("measurements", "Measurements"),
            ("callers", "Callers and where they are"),
            ("services", "Services and their details"),
        ],
    )
    unit = forms.ChoiceField(
        label="Unit of response times",
        required=False,
        choices=[AS_SHOWN, ("s", "Seconds"), ("ms", "Milliseconds")],
    )
    user = forms.CharField(
        label="Caller",
        required=False,
        max_length=ID_LENGTH,
        help_text="Who made these calls, if the file has no user column.",
    )
    category = forms.CharField(
        required=False, max_length=ID_LENGTH, help_text="For every service in the file."
    )
    metric = forms.ChoiceField(
        label="A matrix holds", required=False, choices=[AS_SHOWN, *METRIC_CHOICES]
    )
