from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from recommender.services import constants
from recommender.services.api import clients, fields
from recommender.services.constants import SERVICES
from recommender.services.operations import predictions
from recsite.core import limits
from recsite.core.api.fields import IdField, NumberField, StrictSerializer, limit_field
from recsite.core.api.views import READ, ApiView, endpoint, results_of


class CallerQuery(StrictSerializer):
    user = IdField(required=False)
    ip = fields.caller_ip_field()
    asn = fields.AsnField()
    country = fields.country_field()
    metric = serializers.ChoiceField(constants.METRICS, default=constants.RESPONSE_TIME)
    method = serializers.ChoiceField(constants.METHODS, default=constants.BOOSTED)


class PredictionQuery(CallerQuery):
    service = IdField(in_path=False)


class RecommendationsQuery(CallerQuery):
    category = serializers.CharField(required=False, max_length=limits.ID_LENGTH)
    min_availability = NumberField(min_value=0, max_value=1, default=constants.LEAST_AVAILABILITY)
    limit = limit_field(default=10)


class PredictionSerializer(serializers.Serializer):
    prediction = serializers.FloatField(help_text="Seconds, or kbit/s.")
    low = serializers.FloatField(help_text="`low` and `high` bound the central 90% of calls.")
    high = serializers.FloatField()
    basis = serializers.ChoiceField(list(constants.BASES.items()))


class ServiceRecommendationSerializer(PredictionSerializer):
    rank = serializers.IntegerField()
    service = serializers.CharField()
    availability = serializers.FloatField(allow_null=True)
    samples = serializers.IntegerField()
    last_measured = serializers.DateTimeField(allow_null=True)


class AskingView(ApiView):
    domain = SERVICES

    def question(self) -> tuple[predictions.Who, dict[str, Any]]:
        """Who is calling, and the other options."""
        options = dict(self.query)
        if options.get("ip") == constants.OWN_ADDRESS:
            options["ip"] = clients.address(self.request)
            options["country"] = options.get("country") or clients.proxy_country(self.request)
        return predictions.Who.take_from(options), options

    def answer(self, body: dict[str, Any]) -> Response:
        if self.query.get("ip") == constants.OWN_ADDRESS and not self.query.get("country"):
            body |= clients.note_on_address(self.request)
        return Response(body)


class PredictionView(AskingView):
    @endpoint(
        "predict_service_quality",
        READ,
        query=PredictionQuery,
        responses={200: PredictionSerializer},
    )
    def get(self, request: Request) -> Response:
        """What a caller can expect of a service. `ip`, `asn` or `country` may replace `user`."""
        who, options = self.question()
        return self.answer(predictions.predict(who, state=self.state, **options)._asdict())


class RecommendationsView(AskingView):
    @endpoint(
        "recommend_services",
        READ,
        query=RecommendationsQuery,
        responses={200: results_of(ServiceRecommendationSerializer)},
    )
    def get(self, request: Request) -> Response:
        """The best services for a caller. `ip`, `asn` or `country` may replace `user`."""
        who, options = self.question()
        return self.answer({"results": predictions.recommend(who, self.state, **options)})
