from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from recommender.movies import catalogue
from recommender.movies.formats import details
from recommender.movies.models import Movie
from recsite.core import limits
from recsite.core.api.fields import IdField, SearchQuery, StrictSerializer
from recsite.core.api.jobs import JobSerializer, accepted
from recsite.core.api.views import READ, WRITE, ApiView, endpoint, results_of
from recsite.core.errors import ConflictError, UserError


class MovieDetailsSerializer(StrictSerializer):
    movie = IdField(source="public_id", required=False)
    title = serializers.CharField(required=False, allow_blank=True)
    year = serializers.IntegerField(required=False, allow_null=True, min_value=1000, max_value=2999)
    genres = serializers.ListField(
        source="genre_list", child=serializers.CharField(), required=False, max_length=limits.GENRES
    )
    imdb_id = serializers.CharField(required=False, allow_blank=True)
    url = serializers.CharField(required=False, allow_blank=True)
    image = serializers.CharField(required=False, allow_blank=True)

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if "genre_list" in given:
            given["genres"] = "".join(f"{genre}|" for genre in given.pop("genre_list"))
        parsed, faults = details.parse_all(given)
        if faults:
            raise serializers.ValidationError(faults)
        return parsed


class MovieSerializer(MovieDetailsSerializer):
    movie = IdField(source="public_id")


class MoviesView(ApiView):
    @endpoint(
        "list_movies",
        READ,
        query=SearchQuery,
        responses={200: results_of(MovieSerializer, paged=True)},
    )
    def get(self, request: Request) -> Response:
        """Movies, oldest entry first. `search` is an id, an IMDb id, or words of a title."""
        return self.page(catalogue.search(self.query["search"]), MovieSerializer)

    @endpoint("create_movie", WRITE, body=MovieSerializer, responses={201: MovieSerializer})
    def post(self, request: Request) -> Response:
        """Create a movie."""
        given = self.validated(MovieSerializer)
        movie = given.pop("public_id")
        if _exists(movie):
            raise ConflictError(f"The movie {movie!r} exists already. PUT or PATCH changes it.")
        return _saved(movie, given, status=201)


class MovieView(ApiView):
    @endpoint("get_movie", READ, responses={200: MovieSerializer})
    def get(self, request: Request, movie: str) -> Response:
        """One movie."""
        return Response(MovieSerializer(catalogue.get(movie)).data)

    @endpoint(
        "put_movie",
        WRITE,
        body=MovieDetailsSerializer,
        responses={200: MovieSerializer, 201: MovieSerializer},
    )
    def put(self, request: Request, movie: str) -> Response:
        """Create the movie, or replace all of its details."""
        given = catalogue.NO_DETAILS | self._details(movie)
        return _saved(movie, given, status=200 if _exists(movie) else 201)

    @endpoint("patch_movie", WRITE, body=MovieDetailsSerializer, responses={200: MovieSerializer})
    def patch(self, request: Request, movie: str) -> Response:
        """Change only the details that are given."""
        return _saved(catalogue.get(movie).public_id, self._details(movie), status=200)

    @endpoint("delete_movie", WRITE, responses={202: JobSerializer, 204: None})
    def delete(self, request: Request, movie: str) -> Response:
        """Delete the movie and every opinion of it. With over 2,000 likes, a job does this."""
        job = catalogue.delete(movie)
        return accepted(job) if job else Response(status=204)

    def _details(self, movie: str) -> dict[str, Any]:
        given = self.validated(MovieDetailsSerializer)
        if given.pop("public_id", movie) != movie:
            raise UserError("movie: A movie's id cannot be changed.")
        return given


def _exists(movie: str) -> bool:
    return Movie.objects.filter(public_id=movie).exists()


def _saved(movie: str, given: dict[str, Any], status: int) -> Response:
    catalogue.describe({movie: given})
    return Response(MovieSerializer(catalogue.get(movie)).data, status=status)
