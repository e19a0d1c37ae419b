"""The page that ranks services for any caller or place."""

from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest

from recommender.services import constants
from recommender.services.admin.base import METRIC_CHOICES, CleansLocation, parsed
from recommender.services.models import Caller, Service
from recommender.services.operations import predictions
from recommender.services.serving.locations import parse_asn
from recsite.core import limits
from recsite.core.admin.base import StyledForm
from recsite.core.errors import UserError

SERVICES_PER_PAGE = 20
MOST_RANKED = 10_000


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


def page(request: HttpRequest) -> dict[str, Any]:
    form, answer = TryForm(request.GET or None), {}
    if form.is_valid():
        try:
            answer = _answer(form.cleaned_data, request.GET.get("page"))
        except UserError as error:
            form.add_error(None, str(error))
    return {"form": form, "example": Caller.objects.order_by("pk").first()} | answer


def _answer(fields: dict[str, Any], page_number: str | None) -> dict[str, Any]:
    options = {name: value for name, value in fields.items() if value not in ("", None)}
    who = predictions.Who.take_from(options)
    # Every page is cut from the same ranking, so none repeats or skips a service.
    ranked = predictions.recommend(who, limit=MOST_RANKED, **options)
    shown = Paginator(ranked, SERVICES_PER_PAGE).get_page(page_number)
    services = Service.objects.in_bulk([row.service for row in shown], field_name="public_id")
    unit = constants.UNITS[options.get("metric", constants.RESPONSE_TIME)]
    bars = [[row.service, row.prediction, row.low, row.high, False] for row in shown]
    return {
        "used": predictions.what_is_used(who),
        "page": shown,
        "rows": [(row, services.get(row.service), constants.BASES[row.basis]) for row in shown],
        "unit": unit,
        "chart": {"unit": unit, "rows": bars, "dot": "Prediction", "bar": "90% of calls"},
    }
