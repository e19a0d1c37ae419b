from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from recommender.services.admin import try_it
from recommender.services.admin.base import CatalogueAdmin
from recommender.services.admin.uploads import MeasurementsForm
from recommender.services.constants import SERVICES
from recommender.services.models import Caller, Measurement
from recsite.core.errors import UnavailableError
from recsite.core.importing.tables.dates import from_microseconds
from recsite.core.snapshots import live
lazy from recommender.services.operations.regions import Atlas

CALLS_SHOWN = 15


@admin.register(Caller)
class CallerAdmin(CatalogueAdmin):
    list_display = ["public_id", "ip", "asn", "country_in_words"]
    search_help_text = "A part of an id, the start of an address, or a country's code or name"
    change_form_outer_before_template: Any = "services/caller.html"

    def get_urls(self) -> list[URLPattern]:
        return [
            self.page_url(
                "import/", self.import_page, "services_import", also=MeasurementsForm.rights
            ),
            self.page_url("try/", self.try_page, "services_try"),
            *super().get_urls(),
        ]

    def import_page(self, request: HttpRequest) -> HttpResponse:
        return self.upload_page(request, MeasurementsForm)

    def try_page(self, request: HttpRequest) -> HttpResponse:
        return self.render_page(request, "services/try.html", "Try it", **try_it.page(request))

    def findings(self, request: HttpRequest, shown: Caller) -> dict[str, Any]:
        calls = Measurement.objects.filter(caller=shown).select_related("service").order_by("-id")
        latest = [(call, from_microseconds(call.time)) for call in calls[:CALLS_SHOWN]]
        try:
            with live.serving(SERVICES) as predictor:
                return {"calls": latest, "region": Atlas(predictor).region_of(shown.public_id)}
        except UnavailableError:
            return {"calls": latest}
