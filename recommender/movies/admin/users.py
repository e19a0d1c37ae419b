from typing import Any, NamedTuple

from django.contrib import admin
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from recommender.movies.admin.results import Shown, shown
from recommender.movies.admin.uploads import LikesForm
from recommender.movies.constants import METRICS, MOVIES, Kind
from recommender.movies.models import Movie, User
from recommender.movies.operations import opinions, recommendations, users
from recsite.core.admin.base import SiteAdmin, counted
from recsite.core.snapshots import live

NEAREST_SHOWN = 10
SHARED_SHOWN = 200
OPINIONS_PER_PAGE = 25


class Neighbour(NamedTuple):
    user: User
    score: float
    like_count: int
    shared_count: int
    shared: list[Movie]


@admin.register(User)
class UserAdmin(SiteAdmin):
    list_display = ["public_id", "likes"]
    search_fields = ["public_id"]
    search_help_text = "The start of an id"
    ordering = ["public_id"]

    def likes(self, user: User) -> int:
        return opinions.of_user(user, Kind.LIKE).count()

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[User], search_term: str
    ) -> tuple[QuerySet[User], bool]:
        return queryset & users.search(search_term.strip()), False

    def get_urls(self) -> list[URLPattern]:
        return [
            self.page_url("import/", self.import_page, "movies_import", also=LikesForm.rights),
            *super().get_urls(),
        ]

    def import_page(self, request: HttpRequest) -> HttpResponse:
        return self.upload_page(request, LikesForm)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        users.create(obj.public_id)
        obj.pk = users.get(obj.public_id).pk

    def deleted_with(self, obj: User) -> list[str]:
        return [
            counted(count, kind.noun) for kind, count in opinions.counts_of(obj).items() if count
        ]

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        users.erase(obj.public_id)

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        user = self.viewed_object(request, object_id)
        metric = request.GET["metric"] if request.GET.get("metric") in METRICS else "cosine"
        counts = opinions.counts_of(user)
        kind = {each.word: each for each in counts}.get(request.GET.get("opinion", ""), Kind.LIKE)
        listed = opinions.of_user(user, kind).order_by("-time", "movie_id")
        return self.render_page(
            request,
            "movies/user.html",
            f"User {user}",
            person=user,
            metric=metric,
            metrics=METRICS,
            recommended=_recommended(user),
            neighbours=_neighbours(user, metric),
            counts=counts,
            kind=kind,
            opinions=Paginator(listed, OPINIONS_PER_PAGE).get_page(request.GET.get("page")),
        )


def _recommended(user: User) -> list[Shown]:
    try:
        return shown(recommendations.for_user(user.public_id))
    except users.NoSuchUserError:
        return []


def _neighbours(user: User, metric: str) -> list[Neighbour]:
    with live.serving(MOVIES) as recommender:
        # A user from an import that is still running is not in the answers yet.
        if user.public_id not in recommender:
            return []
        own = set(recommender.likes_of(user.public_id))
        matches = recommender.find_similar_users(user.public_id, NEAREST_SHOWN, metric)
        likes = {match.user: recommender.likes_of(match.user) for match in matches}
    shared = {other: [movie for movie in liked if movie in own] for other, liked in likes.items()}
    people = User.objects.in_bulk(likes, field_name="public_id")
    shown = {movie for some in shared.values() for movie in some[:SHARED_SHOWN]}
    movies = Movie.objects.only("public_id", "title").in_bulk(shown, field_name="public_id")
    return [
        Neighbour(
            people[other],
            score,
            len(likes[other]),
            len(shared[other]),
            sorted(
                (movies[movie] for movie in shared[other][:SHARED_SHOWN] if movie in movies),
                key=str,
            ),
        )
        for other, score in matches
        if other in people
    ]
