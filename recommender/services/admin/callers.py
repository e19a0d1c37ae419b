from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from recommender.services import constants, tasks
from recommender.services.admin.base import CatalogueAdmin, CleansLocation, parsed
from recommender.services.constants import SERVICES
from recommender.services.models import Caller, Measurement, Service
from recommender.services.operations import predictions
from recommender.services.serving.locations import parse_asn
from recsite.core import limits
from recsite.core.admin.base import StyledForm, UploadForm
from recsite.core.errors import UnavailableError, UserError
from recsite.core.importing.tables.dates import from_microseconds
from recsite.core.snapshots import live

CALLS_SHOWN = 15
METRIC_CHOICES = [(metric, constants.in_words(metric).capitalize()) for metric in constants.METRICS]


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


class TryForm(CleansLocation, StyledForm):
    user = forms.CharField(label="Caller", required=False, max_length=limits.ID_LENGTH)
    ip = forms.CharField(label="Or IP address", required=False)
    asn = forms.CharField(label="Or AS number", required=False)
    country = forms.CharField(label="Or country", required=False)
    category = forms.CharField(required=False)
    metric = forms.ChoiceField(choices=METRIC_CHOICES, required=False)
    method = forms.ChoiceField(
        choices=[(constants.BOOSTED, "Boosted"), (constants.REGIONKNN, "RegionKNN")], required=False
    )
    min_availability = forms.FloatField(
        label="Least availability",
        required=False,
        min_value=0,
        max_value=1,
        widget=forms.NumberInput({"placeholder": constants.LEAST_AVAILABILITY}),
    )

    def clean_asn(self) -> int | str:
        return parsed(self.cleaned_data["asn"], parse_asn, "an AS number")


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
        form, answer = TryForm(request.GET or None), {}
        if form.is_valid():
            try:
                answer = _answer(form.cleaned_data)
            except UserError as error:
                form.add_error(None, str(error))
        example = Caller.objects.order_by("pk").first()
        return self.render_page(
            request, "services/try.html", "Try it", form=form, example=example, **answer
        )

    def findings(self, request: HttpRequest, shown: Caller) -> dict[str, Any]:
        from recommender.services.operations.regions import Atlas

        calls = Measurement.objects.filter(caller=shown).select_related("service").order_by("-id")
        latest = [(call, from_microseconds(call.time)) for call in calls[:CALLS_SHOWN]]
        try:
            with live.serving(SERVICES) as predictor:
                return {"calls": latest, "region": Atlas(predictor).region_of(shown.public_id)}
        except UnavailableError:
            return {"calls": latest}


def _answer(fields: dict[str, Any]) -> dict[str, Any]:
    options = {name: value for name, value in fields.items() if value not in ("", None)}
    who = predictions.Who.take_from(options)
    ranked = predictions.recommend(who, **options)
    services = Service.objects.in_bulk([row.service for row in ranked], field_name="public_id")
    unit = constants.UNITS[options.get("metric", constants.RESPONSE_TIME)]
    bars = [[row.service, row.prediction, row.low, row.high, False] for row in ranked]
    return {
        "answered": True,
        "rows": [(row, services.get(row.service), constants.BASES[row.basis]) for row in ranked],
        "unit": unit,
        "chart": {"unit": unit, "rows": bars, "dot": "Prediction", "bar": "90% of calls"},
    }
