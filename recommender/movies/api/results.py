"""Ranked movies, as every route gives them."""

from typing import Any

from rest_framework import serializers
from rest_framework.response import Response

from recommender.movies.constants import BASES
lazy from recommender.movies.serving.results import Recommendation


class RecommendationSerializer(serializers.Serializer):
    movie = serializers.CharField()
    title = serializers.CharField(allow_blank=True)
    score = serializers.FloatField()
    because = serializers.ListField(
        child=serializers.CharField(),
        help_text="The ids of the user's own movies that contributed most.",
    )
    basis = serializers.ChoiceField(BASES)
    year = serializers.IntegerField(allow_null=True)
    genres = serializers.ListField(child=serializers.CharField())
    url = serializers.CharField(allow_blank=True)
    image = serializers.CharField(allow_blank=True)


def as_json(found: list[Recommendation]) -> list[dict[str, Any]]:
    """The serializer above only describes these. Running it would take longer than the ranking."""
    return [each._asdict() for each in found]


def answer(found: list[Recommendation], **more: Any) -> Response:
    return Response({"results": as_json(found), **more})
