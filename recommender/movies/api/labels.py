from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from recommender.movies.constants import MOVIES
from recommender.movies.operations import labels
from recsite.core.api.fields import SearchQuery
from recsite.core.api.views import READ, ApiView, endpoint, results_of


class GenreSerializer(serializers.Serializer):
    genre = serializers.CharField(source="name")
    movies = serializers.IntegerField(help_text="How many available movies have it.")


class TagSerializer(serializers.Serializer):
    tag = serializers.CharField(source="name")
    movies = serializers.IntegerField(help_text="How many available movies have it.")


class GenresView(ApiView):
    domain = MOVIES

    @endpoint(
        "list_genres",
        READ,
        query=SearchQuery,
        responses={200: results_of(GenreSerializer, paged=True)},
    )
    def get(self, request: Request) -> Response:
        """The catalogue's genres, the most used first. `search` is a part of a name."""
        return self.ranked_page(labels.genres(self.query["search"], self.state), GenreSerializer)


class TagsView(ApiView):
    domain = MOVIES

    @endpoint(
        "list_tags", READ, query=SearchQuery, responses={200: results_of(TagSerializer, paged=True)}
    )
    def get(self, request: Request) -> Response:
        """The catalogue's tags, the most used first. `search` is a part of a name."""
        return self.ranked_page(labels.tags(self.query["search"], self.state), TagSerializer)
