"""What the pages of callers, services and regions share."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from recommender.services.constants import METRICS, in_words
from recommender.services.operations import catalogue, geoip
from recommender.services.serving.locations import country_name, parse_country, parse_ip
from recsite.core.admin.base import SiteAdmin, counted

METRIC_CHOICES = [(metric, in_words(metric).capitalize()) for metric in METRICS]


def parsed(text: str, parse: Callable[[str], Any], meaning: str) -> Any:
    try:
        return text and parse(text)
    except ValueError:
        raise forms.ValidationError(f"Give {meaning}.") from None


def chosen_metric(request: HttpRequest) -> str | None:
    return request.GET["metric"] if request.GET.get("metric") in METRICS else None


class CleansLocation:
    cleaned_data: dict[str, Any]

    def clean_ip(self) -> str:
        return parsed(self.cleaned_data["ip"], parse_ip, "an IPv4 or IPv6 address")

    def clean_country(self) -> str:
        return parsed(self.cleaned_data["country"], parse_country, "a country's code or name")


class LocatedForm(CleansLocation, forms.ModelForm):
    def clean_weight(self) -> float:
        weight = self.cleaned_data["weight"]
        return self.instance.weight if weight is None else weight


class CatalogueAdmin(SiteAdmin):
    form = LocatedForm
    search_fields = ["public_id"]
    ordering = ["pk"]

    @property
    def _details(self) -> list[str]:
        # Draining has a button, so that saving a form that was opened earlier cannot undo it.
        return [name for name in catalogue.NO_DETAILS[self.model] if name != "enabled"]

    @admin.display(description="Country")
    def country_in_words(self, obj: Any) -> str:
        country = geoip.completed(obj.location).country
        source = " (by its address)" if country and not obj.country else ""
        return (country_name(country) or country) + source

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return ["public_id", *self._details]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["public_id"] if obj else []

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        return queryset & catalogue.search(self.model, search_term), False

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        details = {name: getattr(obj, name) for name in self._details}
        catalogue.describe(self.model, obj.public_id, details)
        obj.pk = catalogue.get(self.model, obj.public_id).pk

    def deleted_with(self, obj: Any) -> list[str]:
        count = catalogue.measurements_of(obj).count()
        return [counted(count, "measurement")] if count else []

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        catalogue.erase(self.model, obj.public_id)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **options: Any
    ) -> Any:
        if shown := options.get("obj"):
            context |= self.findings(request, shown)
        return super().render_change_form(request, context, *args, **options)

    def findings(self, request: HttpRequest, shown: Any) -> dict[str, Any]:
        """What the model knows, for the template above the form."""
        raise NotImplementedError
