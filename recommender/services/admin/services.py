from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.views.decorators.http import require_POST

from recommender.services.admin.base import CatalogueAdmin, chosen_metric
from recommender.services.admin.categories import page_of_category
from recommender.services.constants import SERVICES, SIGNS, UNITS
from recommender.services.models import Check, Service
from recommender.services.operations import catalogue
from recsite.core.admin.base import counted
from recsite.core.errors import UnavailableError
from recsite.core.snapshots import live
lazy from recommender.services.operations.regions import Atlas

REGIONS_SHOWN = 30


@admin.register(Service)
class ServiceAdmin(CatalogueAdmin):
    list_display = ["public_id", "category", "enabled", "provider", "country_in_words", "url"]
    list_filter = ["enabled"]
    search_help_text = "A part of an id, URL or provider, a category, or a country"
    change_form_outer_before_template: Any = "services/service.html"

    def get_urls(self) -> list[URLPattern]:
        enable = require_POST(self.enable)
        return [
            self.page_url("<int:key>/enable/", enable, "services_service_enable", "change"),
            *super().get_urls(),
        ]

    def enable(self, request: HttpRequest, key: int) -> HttpResponse:
        service = self.viewed_object(request, str(key))
        enabled = request.POST.get("enabled") == "true"
        catalogue.describe(Service, service.public_id, {"enabled": enabled})
        self.message_user(request, f"{service} is {'enabled' if enabled else 'drained'}.")
        if request.GET.get("back") == "category" and service.category:
            return redirect(page_of_category(service.category))
        return redirect("admin:services_service_change", key)

    def deleted_with(self, obj: Service) -> list[str]:
        checks = Check.objects.filter(service=obj).count()
        return super().deleted_with(obj) + ([counted(checks, "health check")] if checks else [])

    def findings(self, request: HttpRequest, shown: Service) -> dict[str, Any]:
        try:
            with live.serving(SERVICES) as predictor:
                atlas = Atlas(predictor, chosen_metric(request))
                centres = atlas.centres(shown.public_id)[:: SIGNS[atlas.metric]]
                spread = atlas.spread(shown.public_id)
                rows = [
                    [region.label, centre.value, *spread[centre.region], centre.sensitive]
                    for centre in _evenly(centres, REGIONS_SHOWN)
                    if (region := atlas.describe(centre.region))
                ]
        except UnavailableError:
            return {}
        legend = {"dot": "Median", "bar": "Lowest to highest caller"}
        chart = {"unit": UNITS[atlas.metric], "rows": rows} | legend
        return {"atlas": atlas, "chart": chart, "region_count": len(centres)}


def _evenly(items: list[Any], count: int) -> list[Any]:
    """A sample that has both ends."""
    step = max((len(items) - 1) / (count - 1), 1)
    return [items[round(at * step)] for at in range(min(len(items), count))]
