from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from recommender.movies import limits
from recommender.movies.admin.advice import shown
from recommender.movies.admin.uploads import MoviesForm
from recommender.movies.importing import matching
from recommender.movies.models import Movie
from recommender.movies.operations import catalogue, details, merges, recommendations, search
from recsite.core.admin.base import SiteAdmin, StyledForm, watch
from recsite.core.errors import NotFoundError, UnavailableError
from recsite.core.ids import check_id

MOST_SORTED = 500


class MovieForm(forms.ModelForm):
    def clean(self) -> dict[str, Any]:
        parsed, faults = details.parse_all(self.cleaned_data)
        if faults:
            raise forms.ValidationError(faults)
        return parsed


class SearchForm(StyledForm):
    search = forms.CharField(label="Words of a title, or an id", required=False, max_length=200)

    def found(self) -> list[Movie]:
        """The most liked first."""
        if not (self.is_valid() and self.cleaned_data["search"]):
            return []
        movies = list(search.matching(self.cleaned_data["search"])[:MOST_SORTED])
        likes = dict(
            zip(movies, catalogue.like_counts(each.public_id for each in movies), strict=True)
        )
        return sorted(movies, key=likes.__getitem__, reverse=True)[: limits.SEARCH_RESULTS]


class PickForm(SearchForm):
    genres = forms.CharField(label="Recommend only this genre", required=False, max_length=200)
    year_from = forms.IntegerField(
        label="From the year", required=False, min_value=0, max_value=limits.YEAR
    )


class UnmatchedFilter(admin.SimpleListFilter):
    title = "origin"
    parameter_name = "origin"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("unmatched", "Unmatched in a personal export")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Movie]) -> QuerySet[Movie]:
        return queryset.filter(matching.unmatched()) if self.value() else queryset


@admin.register(Movie)
class MovieAdmin(SiteAdmin):
    form = MovieForm
    fields = ["public_id", *catalogue.DETAILS]
    list_display = ["name", "public_id", "year", "genre_names", "likes"]
    search_fields = ["title"]
    search_help_text = "Words of a title, or an id"
    ordering = ["pk"]
    list_filter = [UnmatchedFilter]
    named_in_jobs = ["into", "could be"]
    change_form_outer_after_template = "movies/neighbours.html"

    @admin.display(description="Title", ordering="title")
    def name(self, movie: Movie) -> str:
        return str(movie)

    @admin.display(description="Genres")
    def genre_names(self, movie: Movie) -> str:
        return ", ".join(movie.genre_list)

    def likes(self, movie: Movie) -> int | None:
        try:
            return catalogue.like_counts([movie.public_id])[0]
        except UnavailableError:
            return None

    def get_readonly_fields(self, request: HttpRequest, obj: Movie | None = None) -> list[str]:
        return ["public_id"] if obj else []

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Movie], search_term: str
    ) -> tuple[QuerySet[Movie], bool]:
        return queryset.filter(pk__in=search.matching(search_term).values("pk")), False

    def get_urls(self) -> list[URLPattern]:
        return [
            self.page_url(
                "import/", self.import_page, "movies_import_movies", also=MoviesForm.rights
            ),
            self.page_url("pick/", self.pick_page, "movies_pick"),
            self.page_url("<int:key>/merge/", self.merge_page, "movies_merge", "delete"),
            *super().get_urls(),
        ]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **options: Any
    ) -> HttpResponse:
        if movie := options.get("obj"):
            context |= {"recommended": None, "may_merge": self._may_merge(request)}
            with suppress(NotFoundError, UnavailableError):
                context["recommended"] = shown(recommendations.like_movie(movie.public_id))
        return super().render_change_form(request, context, *args, **options)

    def pick_page(self, request: HttpRequest) -> HttpResponse:
        form = PickForm(request.GET)
        ids = [check_id("movie", movie) for movie in request.GET.getlist("like")]
        stored = Movie.objects.in_bulk(set(ids) - {request.GET.get("drop")}, field_name="public_id")
        picked = [stored[movie] for movie in dict.fromkeys(ids) if movie in stored]
        filters = form.cleaned_data if form.is_valid() else {}
        found, _ = recommendations.for_visitor(
            list(stored), genres=filters.get("genres"), year_from=filters.get("year_from")
        )
        return self.render_page(
            request,
            "movies/pick.html",
            "Pick a few films",
            form=form,
            picked=picked,
            found=[movie for movie in form.found() if movie not in picked],
            recommended=shown(found),
        )

    def merge_page(self, request: HttpRequest, key: int) -> HttpResponse:
        if not self._may_merge(request):
            raise PermissionDenied
        movie = self.viewed_object(request, str(key))
        if request.method == "POST":
            into = check_id("movie", request.POST.get("into", ""))
            return watch(request, merges.merge(movie.public_id, into))
        form = SearchForm(request.GET)
        found = form.found() if request.GET.get("search") else matching.namesakes(movie)
        others = [other for other in found if other != movie]
        return self.render_page(
            request, "movies/merge.html", f"Merge {movie}", form=form, movie=movie, found=others
        )

    def _may_merge(self, request: HttpRequest) -> bool:
        return self.has_change_permission(request) and self.has_delete_permission(request)

    def import_page(self, request: HttpRequest) -> HttpResponse:
        return self.upload_page(request, MoviesForm)

    def save_model(self, request: HttpRequest, obj: Movie, form: Any, change: bool) -> None:
        catalogue.describe(
            {obj.public_id: {name: getattr(obj, name) for name in catalogue.DETAILS}}
        )
        obj.pk = catalogue.get(obj.public_id).pk

    def delete_model(self, request: HttpRequest, obj: Movie) -> None:
        if catalogue.delete(obj.public_id):
            self.message_user(request, "Many like it, so it leaves the answers when its job ends.")
