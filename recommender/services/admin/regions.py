import math
from statistics import median
from typing import Any, NamedTuple

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern

from recommender.services.admin import world_map
from recommender.services.admin.base import chosen_metric
from recommender.services.constants import SERVICES, SIGNS, UNITS
from recommender.services.models import Caller, Region, Service
from recsite.core import limits
from recsite.core.admin.base import SiteAdmin, StyledForm
from recsite.core.errors import NotFoundError
from recsite.core.snapshots import live
lazy from recommender.services.operations import regions
lazy from recommender.services.operations.regions import Atlas, Description

REGIONS_PLOTTED = 200
REGIONS_PER_PAGE = 20
SERVICES_IN_HEAT_MAP = 12
CATEGORIES_OFFERED = 20
LISTED = 200
# The heat map's colour is full this many times off the median.
FULL_HEAT_RATIO = 8


class Cell(NamedTuple):
    value: float
    sensitive: bool
    is_worse: bool
    percent: int


class NameForm(StyledForm):
    name = forms.CharField(required=False, max_length=limits.ID_LENGTH)


@admin.register(Region)
class RegionAdmin(SiteAdmin):
    """Regions live in the model. Their pages are found by a member, since builds renumber them."""

    def get_urls(self) -> list[URLPattern]:
        return [
            self.page_url("", self.overview_page, "services_region_changelist"),
            self.page_url("of/", self.region_page, "services_region"),
        ]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def overview_page(self, request: HttpRequest) -> HttpResponse:
        with live.serving(SERVICES) as predictor:
            atlas = Atlas(predictor, chosen_metric(request))
            categories = sorted(filter(None, predictor.services.categories()))
            category = (
                request.GET["category"] if request.GET.get("category") in categories else None
            )
            page = Paginator(atlas.by_size(), REGIONS_PER_PAGE).get_page(request.GET.get("page"))
            shown = list(filter(None, map(atlas.describe, page)))
            services = atlas.most_measured(SERVICES_IN_HEAT_MAP, category)
            columns = [_heat(atlas, service) for service in services]
            plotted = list(filter(None, map(atlas.describe, atlas.by_size()[:REGIONS_PLOTTED])))
        stored = Service.objects.in_bulk(services, field_name="public_id")
        return self.render_page(
            request,
            "services/regions.html",
            "Regions",
            atlas=atlas,
            unit=UNITS[atlas.metric],
            categories=categories[:CATEGORIES_OFFERED],
            category=category,
            page=page,
            services=[stored.get(service) for service in services],
            rows=[(each, [column.get(each.region) for column in columns]) for each in shown],
            points=_points(plotted),
            outlines=world_map.outlines(),
            view_box=world_map.VIEW_BOX,
        )

    def region_page(self, request: HttpRequest) -> HttpResponse:
        with live.serving(SERVICES) as predictor:
            atlas = Atlas(predictor, chosen_metric(request))
            region = atlas.region_of(request.GET.get("member", ""))
        if region is None:
            raise NotFoundError("That caller is in no region.")
        may_name = self.has_change_permission(request)
        form = NameForm(
            request.POST if request.method == "POST" else None, initial={"name": region.name}
        )
        if form.is_valid():
            if not may_name:
                raise PermissionDenied
            regions.rename(region, form.cleaned_data["name"])
            return redirect("admin:services_region_changelist")
        return self.render_page(
            request,
            "services/region.html",
            f"Region {region.label}",
            region=region,
            form=form if may_name else None,
            members=Caller.objects.filter(public_id__in=region.members[:LISTED]),
            services=Service.objects.filter(public_id__in=region.sensitive_services[:LISTED]),
        )


def _points(plotted: list[Description]) -> list[dict[str, Any]]:
    """From the largest, so that a small one is drawn on top."""
    most_callers = max((len(each.members) for each in plotted), default=1)
    most_sensitive = max((each.sensitivity for each in plotted), default=0) or 1
    points: list[dict[str, Any]] = []
    for region in plotted:
        if region.latitude is None or region.longitude is None:
            continue
        x, y = world_map.project(region.latitude, region.longitude)
        radius = round(6 + 16 * math.sqrt(len(region.members) / most_callers))
        named = (each for each in points if each["region"].name)
        is_crowded = any(abs(each["x"] - x) < 130 and abs(each["y"] - y) < 30 for each in named)
        points.append(
            {
                "region": region,
                "x": x,
                "y": y,
                "radius": radius,
                "label_y": y + radius + 24 if is_crowded else y - radius - 8,
                "heat": round(100 * region.sensitivity / most_sensitive),
            }
        )
    return points


def _heat(atlas: Atlas, service: str) -> dict[int, Cell]:
    centres = atlas.centres(service)
    usual = median(centre.value for centre in centres)
    cells = {}
    for region, value, sensitive in centres:
        heat = SIGNS[atlas.metric] * math.log(value / usual, FULL_HEAT_RATIO)
        cells[region] = Cell(value, sensitive, heat > 0, round(60 * min(abs(heat), 1)))
    return cells
