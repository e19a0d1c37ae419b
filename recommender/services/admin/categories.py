from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, urlencode

from django import forms
from django.contrib import admin
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse
from django.views.decorators.http import require_POST

from recommender.services.admin import world_map
from recommender.services.models import Category
from recommender.services.operations import categories, geoip, redirects, status
from recommender.services.serving.locations import Location
from recsite.core import limits
from recsite.core.admin.base import SiteAdmin, StyledForm
from recsite.core.errors import UserError

CATEGORIES_PER_PAGE = 25
SERVICES_PER_PAGE = 50
# As many as charts.css defines.
COLOURS = 12


class CategoryForm(StyledForm):
    public = forms.BooleanField(
        required=False,
        help_text="Anybody may follow the link, and each service is checked every 15 seconds.",
    )
    check_path = forms.CharField(
        required=False,
        max_length=limits.URL_LENGTH,
        help_text="A file that every service has, such as status.txt. With none, a check only asks"
        " whether the server answers.",
    )


@admin.register(Category)
class CategoryAdmin(SiteAdmin):
    """A category exists as soon as a service names it, so its pages are found by name."""

    def get_urls(self) -> list[URLPattern]:
        return [
            self.page_url("", self.list_page, "services_category_changelist"),
            self.page_url("of/", self.category_page, "services_category"),
            self.page_url("save/", require_POST(self.save), "services_category_save", "change"),
        ]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def list_page(self, request: HttpRequest) -> HttpResponse:
        public_first = sorted(categories.every(), key=lambda each: not each.public)
        page = Paginator(public_first, CATEGORIES_PER_PAGE).get_page(request.GET.get("page"))
        sizes = categories.sizes()
        rows = [(each, sizes[each.name], each.public and status.of(each)) for each in page]
        return self.render_page(
            request, "services/categories.html", "Categories", page=page, rows=rows
        )

    def save(self, request: HttpRequest) -> HttpResponse:
        name, form = categories.get(request.GET.get("name", "")).name, CategoryForm(request.POST)
        if form.is_valid():
            try:
                categories.describe(name, **form.cleaned_data)
                self.message_user(request, f"The category {name} was saved.")
                # Without a fragment of its own, the browser would keep the form's.
                return redirect(f"{page_of_category(name)}#")
            except UserError as error:
                form.add_error(None, str(error))
        return self.category_page(request, form)

    def category_page(self, request: HttpRequest, form: CategoryForm | None = None) -> HttpResponse:
        category = categories.get(request.GET.get("name", ""))
        found = status.of(category)
        # What is routed comes first, so that no number of drained newcomers can bury it.
        ordered = sorted(found.services, key=lambda each: not each.service.enabled)
        page = Paginator(ordered, SERVICES_PER_PAGE).get_page(request.GET.get("page"))
        by_age = sorted(found.services, key=lambda each: each.service.pk)
        colours = {each.service.public_id: at % COLOURS for at, each in enumerate(by_age)}
        history = status.history([each.service for each in page])
        countries = _countries(category.name, colours) if category.public and found.routed else []
        rows = [
            {
                "status": each,
                "colour": colours[each.service.public_id],
                "periods": [_shown(period) for period in history.get(each.service.pk, [])],
                "countries": sum(each.service.public_id in one["services"] for one in countries),
            }
            for each in page
        ]
        return self.render_page(
            request,
            "services/category.html",
            f"Category {category.name}",
            category=category,
            found=found,
            link=request.build_absolute_uri(f"/go/{quote(category.name)}/"),
            form=form or CategoryForm(initial=vars(category)),
            page=page,
            rows=rows,
            countries=countries,
            view_box=world_map.VIEW_BOX,
            markers=_markers(rows),
            legend=[row for row in rows if row["countries"]],
            latency=_latency(rows),
            locating=geoip.sources_in_words(),
        )


def page_of_category(name: str) -> str:
    return f"{reverse('admin:services_category')}?{urlencode({'name': name})}"


def _countries(category: str, colours: dict[str, int]) -> list[dict[str, Any]]:
    drawn = []
    for outline in world_map.outlines():
        shares = redirects.route(category, Location(country=outline.country)).shares()
        words = (f"{name} ({share:.0%})" if share < 1 else name for name, share in shares.items())
        drawn.append(
            {
                "path": outline.path,
                "services": shares,
                "colour": colours.get(max(shares, key=shares.__getitem__)),
                "title": f"{outline.name}: {', '.join(words)}",
            }
        )
    return drawn


def _markers(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        {"at": world_map.project(*point), "colour": row["colour"], "status": row["status"]}
        for row in rows
        if row["status"].service.enabled and (point := row["status"].point)
    ]


def _shown(period: status.Period) -> dict[str, Any]:
    return period._asdict() | {"time": datetime.fromtimestamp(period.start, UTC)}


def _latency(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        {
            "label": row["status"].service.public_id,
            "colour": row["colour"],
            "points": [[each["start"], each["seconds"]] for each in row["periods"]],
        }
        for row in rows
        if any(each["seconds"] for each in row["periods"])
    ]
