from typing import Any

from django.urls import URLPattern, path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from recommender.movies.constants import Kind
from recommender.movies.operations import opinions, users
from recsite.core import limits
from recsite.core.api.fields import IdField, NumberField, PageQuery, StrictSerializer, TimeField
from recsite.core.api.views import READ, WRITE, ApiView, endpoint, results_of
from recsite.core.importing.tables.columns import simplify
lazy from recommender.movies.importing.formats.feedback import WORDS
lazy from recommender.movies.operations import bulk


class OpinionSerializer(serializers.Serializer):
    movie = serializers.CharField(source="movie.public_id")
    title = serializers.CharField(source="movie.title", allow_blank=True)
    timestamp = serializers.DateTimeField()


class OpinionField(serializers.ChoiceField):
    """The schema lists one word for each meaning. A table's other words work too."""

    def __init__(self) -> None:
        super().__init__(
            ["like", "dislike", "view", "seen", "none"],
            required=False,
            help_text="By default the rating decides, or else it is a like. `view` keeps a like or"
            " a dislike, `seen` replaces one, and `none` clears any opinion.",
        )

    def run_validation(self, data: Any = serializers.empty) -> Any:
        """Null works, but the schema omits it, or generated clients would get three enums."""
        return super().run_validation(serializers.empty if data in (None, "") else data)

    def to_internal_value(self, data: Any) -> Any:
        if (kind := WORDS.get(simplify(str(data)))) is None:
            raise serializers.ValidationError(f"{data!r} is not one of {', '.join(self.choices)}.")
        return kind


class LikeSerializer(StrictSerializer):
    user = IdField()
    movie = IdField()
    opinion = OpinionField()
    rating = NumberField(required=False, allow_null=True)
    timestamp = TimeField(required=False, allow_null=True)


class ScaleQuery(StrictSerializer):
    scale = NumberField(
        required=False, min_value=0.001, help_text="The highest possible rating. Ratings need it."
    )


class StoredSerializer(serializers.Serializer):
    stored = serializers.IntegerField()
    unchanged = serializers.IntegerField()


class LikesView(ApiView):
    @endpoint(
        "add_opinions",
        WRITE,
        query=ScaleQuery,
        body=LikeSerializer(many=True),
        responses={200: StoredSerializer},
    )
    def post(self, request: Request) -> Response:
        """Store up to 10,000 opinions, whole or not at all. The newest of a pair wins."""
        rows = self.validated(LikeSerializer, many=True, max_length=limits.ROWS_PER_REQUEST)
        stored = bulk.store_rows(rows, self.query.get("scale"))
        return Response({"stored": stored, "unchanged": len(rows) - stored})


def opinion_routes(segment: str, kind: Kind) -> list[URLPattern]:
    """Likes, dislikes and seen movies have the same routes."""
    puts = "Record a viewing. A like or a dislike of the movie stays as it is."
    if kind != Kind.SEEN:
        puts = f"Make a {kind.noun} the user's one opinion of the movie."

    class OpinionsView(ApiView):
        @endpoint(
            f"list_{kind.noun}s",
            READ,
            query=PageQuery,
            responses={200: results_of(OpinionSerializer, paged=True)},
        )
        def get(self, request: Request, user: str) -> Response:
            """The movies of which the user has this opinion."""
            return self.page(opinions.of_user(users.get(user), kind), OpinionSerializer, "movie_id")

    class OpinionView(ApiView):
        @endpoint(f"add_{kind.noun}", WRITE, responses={204: None})
        def put(self, request: Request, user: str, movie: str) -> Response:
            opinions.put(user, movie, kind)
            return Response(status=204)

        put.__doc__ = f"{puts} Creates the user and the movie."

        @endpoint(f"remove_{kind.noun}", WRITE, responses={204: None})
        def delete(self, request: Request, user: str, movie: str) -> Response:
            """Clear this opinion, if it is the user's. An older import cannot bring it back."""
            opinions.clear(user, movie, kind)
            return Response(status=204)

    return [
        path(f"users/<str:user>/{segment}", OpinionsView.as_view()),
        path(f"users/<str:user>/{segment}/<str:movie>", OpinionView.as_view()),
    ]
