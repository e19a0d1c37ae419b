from itertools import islice

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from recommender.services.constants import METRICS, SERVICES
from recsite.core.api.fields import PageQuery
from recsite.core.api.views import READ, ApiView, endpoint, results_of
from recsite.core.snapshots import live
lazy from recommender.services.operations.regions import Atlas


class RegionsQuery(PageQuery):
    metric = serializers.ChoiceField(METRICS, required=False)


class RegionSerializer(serializers.Serializer):
    region = serializers.IntegerField(help_text="Each build numbers the regions afresh.")
    name = serializers.CharField(allow_blank=True)
    members = serializers.ListField(child=serializers.CharField())
    starting_groups = serializers.ListField(child=serializers.CharField())
    latitude = serializers.FloatField(allow_null=True)
    longitude = serializers.FloatField(allow_null=True)
    sensitivity = serializers.FloatField(
        help_text="The share of services that are sensitive to it."
    )
    sensitive = serializers.BooleanField()
    sensitive_services = serializers.ListField(child=serializers.CharField())


class RegionsView(ApiView):
    domain = SERVICES

    @endpoint(
        "list_regions",
        READ,
        query=RegionsQuery,
        responses={200: results_of(RegionSerializer, paged=True)},
    )
    def get(self, request: Request) -> Response:
        """Groups of callers who see services alike, as of the last build."""
        with live.serving(SERVICES, self.state) as predictor:
            atlas = Atlas(predictor, self.query.get("metric"))
            found = list(islice(atlas.every(self.query["after"]), self.query["limit"] + 1))
        return self.page_of(found, RegionSerializer, "region")
