from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from recommender.services import tasks
from recommender.services.admin import try_it
from recommender.services.admin.base import METRIC_CHOICES, CatalogueAdmin
from recommender.services.constants import SERVICES
from recommender.services.models import Caller, Measurement
from recsite.core.admin.base import UploadForm
from recsite.core.errors import UnavailableError
from recsite.core.importing.tables.dates import from_microseconds
from recsite.core.snapshots import live

CALLS_SHOWN = 15


class MeasurementsForm(UploadForm):
    introduction = (
        "A table with user, service, and response_time or throughput columns, and perhaps ok,"
        " timestamp and ip; a matrix; or WS-DREAM's files as published. CSV, Excel, .gz or .zip."
        " With no data yet, the probe command makes such a table."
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
        choices=[("", "As the file shows"), ("s", "Seconds"), ("ms", "Milliseconds")],
    )
    metric = forms.ChoiceField(label="A matrix holds", required=False, choices=METRIC_CHOICES)
    user = forms.CharField(required=False, help_text="Whose file it is, if it has no user column.")
    category = forms.CharField(required=False, help_text="For every service in the file.")


@admin.register(Caller)
class CallerAdmin(CatalogueAdmin):
    list_display = ["public_id", "ip", "asn", "country"]
    search_help_text = "A part of an id, the start of an address, or a country's code or name"
    change_form_outer_before_template = "services/caller.html"

    def get_urls(self) -> list[URLPattern]:
        return [
            self.page_url("import/", self.import_page, "services_import", "add"),
            self.page_url("try/", self.try_page, "services_try"),
            *super().get_urls(),
        ]

    def import_page(self, request: HttpRequest) -> HttpResponse:
        return self.upload_page(
            request, MeasurementsForm, tasks.import_measurements, "Import measurements"
        )

    def try_page(self, request: HttpRequest) -> HttpResponse:
        return self.render_page(request, "services/try.html", "Try it", **try_it.page(request))

    def findings(self, request: HttpRequest, shown: Caller) -> dict[str, Any]:
        from recommender.services.operations.regions import Atlas

        calls = Measurement.objects.filter(caller=shown).select_related("service").order_by("-id")
        latest = [(call, from_microseconds(call.time)) for call in calls[:CALLS_SHOWN]]
        try:
            with live.serving(SERVICES) as predictor:
                return {"calls": latest, "region": Atlas(predictor).region_of(shown.public_id)}
        except UnavailableError:
            return {"calls": latest}
