from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from recommender.movies import limits
from recommender.movies.constants import BASES, MOVIES
from recommender.movies.operations import recommendations
from recsite.core.api.fields import IdField, StrictSerializer
from recsite.core.api.views import READ, ApiView, endpoint, results_of
from recsite.core.errors import UserError
from recsite.core.limits import RESULTS, ROWS_PER_REQUEST

if TYPE_CHECKING:
    from recommender.movies.serving.results import Recommendation


class RecommendationSerializer(serializers.Serializer):
    movie = serializers.CharField()
    title = serializers.CharField(allow_blank=True)
    score = serializers.FloatField()
    because = serializers.ListField(
        child=serializers.CharField(), help_text="The ids of the likes that contributed most."
    )
    basis = serializers.ChoiceField(BASES)


class VisitorResultsSerializer(serializers.Serializer):
    results = RecommendationSerializer(many=True)
    unknown = serializers.ListField(
        child=serializers.CharField(), help_text="The likes that are not in the catalogue."
    )


class CommaListField(serializers.CharField):
    def run_validation(self, data: Any = serializers.empty) -> Any:
        return super().run_validation(data).split(",")


class Options(StrictSerializer):
    limit = serializers.IntegerField(
        required=False, min_value=1, max_value=RESULTS, help_text="By default, 10."
    )
    year_from = serializers.IntegerField(required=False, min_value=0, max_value=limits.YEAR)
    year_to = serializers.IntegerField(required=False, min_value=0, max_value=limits.YEAR)

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("year_from", 0) > given.get("year_to", limits.YEAR):
            raise serializers.ValidationError("year_from is after year_to.")
        return given


class OptionsQuery(Options):
    genre = CommaListField(
        source="genres", required=False, help_text="Any of these genres, separated by commas."
    )
    exclude = CommaListField(
        required=False, trim_whitespace=False, help_text="Movie ids, separated by commas."
    )


class OptionsSerializer(Options):
    genres = serializers.ListField(
        child=serializers.CharField(), required=False, max_length=limits.GENRES
    )
    exclude = serializers.ListField(child=IdField(), required=False, max_length=ROWS_PER_REQUEST)


class VisitorSerializer(OptionsSerializer):
    likes = serializers.ListField(child=IdField(), max_length=ROWS_PER_REQUEST)


class RecommendingView(ApiView):
    domain = MOVIES

    def options_with(self, body: type[OptionsSerializer]) -> dict[str, Any]:
        """Options may stand in the query or in the body."""
        given = self.validated(body)
        if twice := given.keys() & self.query.keys():
            raise UserError(f"{min(twice)}: Give this in the query or in the body, not in both.")
        return given | self.query


class UserRecommendationsView(RecommendingView):
    @endpoint(
        "recommend_movies",
        READ,
        query=OptionsQuery,
        responses={200: results_of(RecommendationSerializer)},
    )
    def get(self, request: Request, user: str) -> Response:
        """Movies that the user has not liked, disliked or seen, with every write so far."""
        return _answer(recommendations.for_user(user, self.state, **self.query))

    @endpoint(
        "recommend_movies_excluding",
        READ,
        query=OptionsQuery,
        body=OptionsSerializer,
        responses={200: results_of(RecommendationSerializer)},
    )
    def post(self, request: Request, user: str) -> Response:
        """The same, for exclusions that are many or hold commas. Stores nothing."""
        options = self.options_with(OptionsSerializer)
        return _answer(recommendations.for_user(user, self.state, **options))


class VisitorRecommendationsView(RecommendingView):
    @endpoint(
        "recommend_for_likes",
        READ,
        query=OptionsQuery,
        body=VisitorSerializer,
        responses={200: VisitorResultsSerializer},
    )
    def post(self, request: Request) -> Response:
        """Movies for somebody with no account; with no likes, popular ones. Stores nothing."""
        options = self.options_with(VisitorSerializer)
        found, unknown = recommendations.for_likes(state=self.state, **options)
        return _answer(found, unknown=unknown)


class SimilarMoviesView(RecommendingView):
    @endpoint(
        "similar_movies",
        READ,
        query=OptionsQuery,
        responses={200: results_of(RecommendationSerializer)},
    )
    def get(self, request: Request, movie: str) -> Response:
        """More like this: what its fans like, or else movies of its genres and time."""
        return _answer(recommendations.like_movie(movie, self.state, **self.query))


def _answer(found: list[Recommendation], **more: Any) -> Response:
    results = [
        {"movie": movie, "title": title, "score": score, "because": because, "basis": basis}
        for movie, title, score, because, basis in found
    ]
    return Response({"results": results, **more})
