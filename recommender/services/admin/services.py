from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from recommender.services.admin.base import CatalogueAdmin, chosen_metric
from recommender.services.constants import SERVICES, SIGNS, UNITS
from recommender.services.models import Service
from recsite.core.errors import UnavailableError
from recsite.core.snapshots import live

REGIONS_SHOWN = 30


@admin.register(Service)
class ServiceAdmin(CatalogueAdmin):
    list_display = ["public_id", "category", "provider", "country", "url"]
    search_help_text = "A part of an id, URL or provider, or a category"
    change_form_outer_before_template = "services/service.html"

    def findings(self, request: HttpRequest, shown: Service) -> dict[str, Any]:
        from recommender.services.operations.regions import Atlas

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
