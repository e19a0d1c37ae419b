from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from recommender.movies.constants import METRICS, MOVIES
from recommender.movies.operations import users
from recsite.core.api.fields import IdField, SearchQuery, StrictSerializer, limit_field
from recsite.core.api.views import READ, WRITE, ApiView, endpoint, results_of
from recsite.core.errors import ConflictError


class UserSerializer(StrictSerializer):
    user = IdField(source="public_id")


class MatchSerializer(serializers.Serializer):
    user = serializers.CharField()
    score = serializers.FloatField()


class SimilarQuery(StrictSerializer):
    limit = limit_field(default=1)
    metric = serializers.ChoiceField(METRICS, default="overlap")


class UsersView(ApiView):
    @endpoint(
        "list_users",
        READ,
        query=SearchQuery,
        responses={200: results_of(UserSerializer, paged=True)},
    )
    def get(self, request: Request) -> Response:
        """Users, oldest first. `search` is the start of an id."""
        return self.page(users.search(self.query["search"]), UserSerializer)

    @endpoint("create_user", WRITE, body=UserSerializer, responses={201: UserSerializer})
    def post(self, request: Request) -> Response:
        """Create a user. A first like does this too."""
        user = self.validated(UserSerializer)["public_id"]
        if not users.create(user):
            raise ConflictError(f"The user {user!r} exists already.")
        return Response({"user": user}, status=201)


class UserView(ApiView):
    @endpoint("get_user", READ, responses={200: UserSerializer})
    def get(self, request: Request, user: str) -> Response:
        """One user."""
        return Response(UserSerializer(users.get(user)).data)

    @endpoint("put_user", WRITE, responses={200: UserSerializer, 201: UserSerializer})
    def put(self, request: Request, user: str) -> Response:
        """Create the user, unless they exist."""
        return Response({"user": user}, status=201 if users.create(user) else 200)

    @endpoint("delete_user", WRITE, responses={204: None})
    def delete(self, request: Request, user: str) -> Response:
        """Erase the user and all of their opinions."""
        users.erase(user)
        return Response(status=204)


class SimilarUsersView(ApiView):
    domain = MOVIES

    @endpoint(
        "find_similar_users", READ, query=SimilarQuery, responses={200: results_of(MatchSerializer)}
    )
    def get(self, request: Request, user: str) -> Response:
        """The users whose likes are most like this user's: exact, and with every write so far."""
        matches = users.most_similar(user, self.query["limit"], self.query["metric"], self.state)
        return Response({"results": [{"user": other, "score": score} for other, score in matches]})
