"""Callers have their id in the path. A service's may be a URL, so it travels in the query."""

from typing import Any

from django.db.models import Model
from drf_spectacular.utils import PolymorphicProxySerializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from recommender.services.api import fields
from recommender.services.limits import WEIGHT
from recommender.services.models import Caller, Service
from recommender.services.operations import catalogue, categories
from recsite.core import limits
from recsite.core.api.details import Details, DetailsView
from recsite.core.api.fields import IdField, NumberField, SearchQuery, StrictSerializer
from recsite.core.api.views import READ, WRITE, endpoint, results_of


class LocationSerializer(StrictSerializer):
    ip = fields.ip_field()
    asn = fields.AsnField()
    country = fields.country_field()
    latitude = NumberField(required=False, allow_null=True, min_value=-90, max_value=90)
    longitude = NumberField(required=False, allow_null=True, min_value=-180, max_value=180)


class CallerDetailsSerializer(LocationSerializer):
    user = IdField(source="public_id", required=False)


class CallerSerializer(CallerDetailsSerializer):
    user = IdField(source="public_id")


class ServiceDetailsSerializer(LocationSerializer):
    service = IdField(source="public_id", in_path=False, required=False)
    url = serializers.CharField(required=False, allow_blank=True, max_length=limits.URL_LENGTH)
    provider = fields.name_field()
    category = fields.name_field()
    enabled = serializers.BooleanField(required=False, help_text="False drains it.")
    weight = NumberField(
        required=False,
        min_value=0,
        max_value=WEIGHT,
        help_text="Its share of the traffic among services that are about equally good.",
    )


class ServiceSerializer(ServiceDetailsSerializer):
    service = IdField(source="public_id", in_path=False)


class ServiceQuery(StrictSerializer):
    service = IdField(in_path=False)


class ServicesQuery(SearchQuery):
    service = IdField(in_path=False, required=False, help_text="Read this one service.")
    category = serializers.CharField(
        required=False,
        max_length=limits.ID_LENGTH,
        help_text="Only this category's. The page then has its `check_path` too.",
    )


class CatalogueView(DetailsView):
    model: Any

    def find(self, public_id: str) -> Model:
        return catalogue.get(self.model, public_id)

    def describe(self, public_id: str, given: Details) -> None:
        catalogue.describe(self.model, public_id, given)

    def no_details(self) -> Details:
        return catalogue.NO_DETAILS[self.model]

    def listed(self) -> Response:
        return self.page(catalogue.search(self.model, self.query["search"]), self.item)

    def erased(self, public_id: str) -> Response:
        catalogue.erase(self.model, public_id)
        return Response(status=204)


class CallersView(CatalogueView):
    model, item, details = Caller, CallerSerializer, CallerDetailsSerializer

    @endpoint(
        "list_callers", READ, query=SearchQuery, responses={200: results_of(item, paged=True)}
    )
    def get(self, request: Request) -> Response:
        """Callers, oldest first. `search` is part of an id, an address's start, or a country."""
        return self.listed()

    @endpoint("create_caller", WRITE, body=item, responses={201: item})
    def post(self, request: Request) -> Response:
        """Create a caller. A first measurement does this too."""
        return self.created()


class CallerView(CatalogueView):
    model, item, details = Caller, CallerSerializer, CallerDetailsSerializer

    @endpoint("get_caller", READ, responses={200: item})
    def get(self, request: Request, user: str) -> Response:
        """One caller."""
        return self.shown(user)

    @endpoint("put_caller", WRITE, body=details, responses={200: item, 201: item})
    def put(self, request: Request, user: str) -> Response:
        """Create the caller, or replace their whole location."""
        return self.replaced(user)

    @endpoint("patch_caller", WRITE, body=details, responses={200: item})
    def patch(self, request: Request, user: str) -> Response:
        """Change only the details that are given."""
        return self.changed(user)

    @endpoint("delete_caller", WRITE, responses={204: None})
    def delete(self, request: Request, user: str) -> Response:
        """Erase the caller and all of their measurements."""
        return self.erased(user)


ONE_OR_A_PAGE = PolymorphicProxySerializer(
    "ServiceOrPage",
    [results_of(ServiceSerializer, paged=True), ServiceSerializer],
    None,
    many=False,
)


class ServicesView(CatalogueView):
    model, item, details = Service, ServiceSerializer, ServiceDetailsSerializer

    @endpoint(
        "list_services",
        READ,
        query=ServicesQuery,
        responses={200: ONE_OR_A_PAGE},
        open_to_probes=True,
    )
    def get(self, request: Request) -> Response:
        """Services, oldest first. `search` is a part of an id, URL or provider, or a category."""
        if "service" in self.query:
            return self.shown(self.query["service"])
        if "category" not in self.query:
            return self.listed()
        category = categories.get(self.query["category"])
        found = catalogue.search(Service, self.query["search"]) & categories.members(
            [category.name]
        )
        return Response(self.page(found, self.item).data | {"check_path": category.check_path})

    @endpoint("create_service", WRITE, body=item, responses={201: item})
    def post(self, request: Request) -> Response:
        """Create a service. A first measurement does this too."""
        return self.created()

    @endpoint(
        "put_service", WRITE, query=ServiceQuery, body=details, responses={200: item, 201: item}
    )
    def put(self, request: Request) -> Response:
        """Create the service, or replace all of its details."""
        return self.replaced(self.query["service"])

    @endpoint("patch_service", WRITE, query=ServiceQuery, body=details, responses={200: item})
    def patch(self, request: Request) -> Response:
        """Change only the details that are given."""
        return self.changed(self.query["service"])

    @endpoint("delete_service", WRITE, query=ServiceQuery, responses={204: None})
    def delete(self, request: Request) -> Response:
        """Delete the service and all of its measurements."""
        return self.erased(self.query["service"])
