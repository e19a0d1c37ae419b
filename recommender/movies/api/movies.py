from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from recommender.movies import limits
from recommender.movies.api.filters import FiltersQuery
from recommender.movies.models import Movie
from recommender.movies.operations import catalogue, details, search
from recsite.core.api.details import Details, DetailsView
from recsite.core.api.fields import IdField, SearchQuery, StrictSerializer
from recsite.core.api.jobs import JobSerializer, accepted
from recsite.core.api.views import READ, WRITE, endpoint, results_of


class MovieDetailsSerializer(StrictSerializer):
    movie = IdField(source="public_id", required=False)
    title = serializers.CharField(required=False, allow_blank=True)
    year = serializers.IntegerField(required=False, allow_null=True, min_value=1000, max_value=2999)
    genres = serializers.ListField(
        source="genre_list", child=serializers.CharField(), required=False, max_length=limits.GENRES
    )
    tags = serializers.ListField(
        source="tag_list",
        child=serializers.CharField(),
        required=False,
        max_length=limits.TAGS,
        help_text="Any labels, such as cast, director, franchise or `region:de`.",
    )
    released = serializers.DateField(required=False, allow_null=True)
    available = serializers.BooleanField(
        required=False, help_text="False keeps it out of every ranked answer, and keeps its likes."
    )
    imdb_id = serializers.CharField(required=False, allow_blank=True)
    url = serializers.CharField(required=False, allow_blank=True)
    image = serializers.CharField(required=False, allow_blank=True)

    def validate_tags(self, tags: list[str]) -> list[str]:
        if any("|" in tag for tag in tags):
            raise serializers.ValidationError(
                "A tag cannot hold |, which separates tags in tables."
            )
        return tags

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if "genre_list" in given:
            given["genres"] = "".join(f"{genre}|" for genre in given.pop("genre_list"))
        if "tag_list" in given:
            given["tags"] = "|".join(given.pop("tag_list"))
        parsed, faults = details.parse_all(given)
        if faults:
            raise serializers.ValidationError(faults)
        return parsed


class MovieSerializer(MovieDetailsSerializer):
    movie = IdField(source="public_id")


class MoviesQuery(SearchQuery, FiltersQuery):
    available = serializers.BooleanField(required=False, help_text="By default, either.")


class CatalogueView(DetailsView):
    model, item, details = Movie, MovieSerializer, MovieDetailsSerializer

    def find(self, public_id: str) -> Movie:
        return catalogue.get(public_id)

    def describe(self, public_id: str, given: Details) -> None:
        catalogue.describe({public_id: given})

    def no_details(self) -> Details:
        return catalogue.NO_DETAILS


class MoviesView(CatalogueView):
    @endpoint(
        "list_movies",
        READ,
        query=MoviesQuery,
        responses={200: results_of(MovieSerializer, paged=True)},
    )
    def get(self, request: Request) -> Response:
        """Movies, oldest entry first. With `search`, an id or words of a title, best fit first."""
        text = self.query["search"]
        filters = {name: self.query[name] for name in self.query.keys() - {*SearchQuery().fields}}
        found = search.filtered(search.matching(text), **filters)
        return (self.ranked_page if text else self.page)(found, MovieSerializer)

    @endpoint("create_movie", WRITE, body=MovieSerializer, responses={201: MovieSerializer})
    def post(self, request: Request) -> Response:
        """Create a movie."""
        return self.created()


class MovieView(CatalogueView):
    @endpoint("get_movie", READ, responses={200: MovieSerializer})
    def get(self, request: Request, movie: str) -> Response:
        """One movie."""
        return self.shown(movie)

    @endpoint(
        "put_movie",
        WRITE,
        body=MovieDetailsSerializer,
        responses={200: MovieSerializer, 201: MovieSerializer},
    )
    def put(self, request: Request, movie: str) -> Response:
        """Create the movie, or replace all of its details."""
        return self.replaced(movie)

    @endpoint("patch_movie", WRITE, body=MovieDetailsSerializer, responses={200: MovieSerializer})
    def patch(self, request: Request, movie: str) -> Response:
        """Change only the details that are given."""
        return self.changed(catalogue.current_id(movie))

    @endpoint("delete_movie", WRITE, responses={202: JobSerializer, 204: None})
    def delete(self, request: Request, movie: str) -> Response:
        """Delete the movie and every opinion of it. With over 2,000 likes, a job finishes this."""
        job = catalogue.delete(movie)
        return accepted(job) if job else Response(status=204)
