from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from recommender.movies.api.filters import RankingQuery, RankingSerializer
from recommender.movies.api.results import RecommendationSerializer, answer
from recommender.movies.constants import MOVIES
from recommender.movies.operations import recommendations
from recsite.core.api.fields import IdField
from recsite.core.api.views import READ, ApiView, endpoint, results_of
from recsite.core.errors import UserError
from recsite.core.limits import ROWS_PER_REQUEST

RANKED = {200: results_of(RecommendationSerializer)}


def _history(meaning: str) -> serializers.ListField:
    return serializers.ListField(
        child=IdField(),
        required=False,
        max_length=ROWS_PER_REQUEST,
        help_text=f"The movies that they {meaning}, oldest first.",
    )


class VisitorSerializer(RankingSerializer):
    likes = _history("like")
    dislikes = _history("dislike")
    seen = _history("have watched")

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if given.keys().isdisjoint(["likes", "dislikes", "seen"]):
            raise serializers.ValidationError("Give likes, dislikes or seen. A list may be empty.")
        return super().validate(given)


class VisitorResultsSerializer(serializers.Serializer):
    results = RecommendationSerializer(many=True)
    unknown = serializers.ListField(
        child=serializers.CharField(), help_text="The given movies that are not in the catalogue."
    )


class ViewerQuery(RankingQuery):
    user = IdField(required=False, help_text="Leaves out what they have liked, disliked or seen.")


class RecommendingView(ApiView):
    domain = MOVIES

    def options_with(self, body: type[RankingSerializer]) -> dict[str, Any]:
        """Options may stand in the query or in the body."""
        given = self.validated(body)
        if twice := given.keys() & self.query.keys():
            raise UserError(f"{min(twice)}: Give this in the query or in the body, not in both.")
        return given | self.query


class UserRecommendationsView(RecommendingView):
    @endpoint("recommend_movies", READ, query=RankingQuery, responses=RANKED)
    def get(self, request: Request, user: str) -> Response:
        """Movies that the user has not liked, disliked or seen, with every write so far."""
        return answer(recommendations.for_user(user, self.state, **self.query))

    @endpoint(
        "recommend_movies_with_long_filters",
        READ,
        query=RankingQuery,
        body=RankingSerializer,
        responses=RANKED,
    )
    def post(self, request: Request, user: str) -> Response:
        """The same, for filters that are too long for a query. Stores nothing."""
        options = self.options_with(RankingSerializer)
        return answer(recommendations.for_user(user, self.state, **options))


class VisitorRecommendationsView(RecommendingView):
    @endpoint(
        "recommend_movies_for_visitor",
        READ,
        query=RankingQuery,
        body=VisitorSerializer,
        responses={200: VisitorResultsSerializer},
    )
    def post(self, request: Request) -> Response:
        """Movies for somebody with no account, from the history that is given. Stores nothing."""
        options = self.options_with(VisitorSerializer)
        found, unknown = recommendations.for_visitor(state=self.state, **options)
        return answer(found, unknown=unknown)


class SimilarMoviesView(RecommendingView):
    @endpoint("find_similar_movies", READ, query=ViewerQuery, responses=RANKED)
    def get(self, request: Request, movie: str) -> Response:
        """More like this: what its fans like, or else movies with its tags, genres and date."""
        return answer(recommendations.like_movie(movie, self.state, **self.query))
