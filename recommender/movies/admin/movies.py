from contextlib import suppress
from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ORDER_VAR
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from recommender.movies.admin.forms import MovieForm, SearchForm, genre_menu
from recommender.movies.admin.results import shown
from recommender.movies.admin.showcase import Showcase
from recommender.movies.admin.uploads import MoviesForm
from recommender.movies.importing import matching
from recommender.movies.models import Movie
from recommender.movies.operations import catalogue, merges, opinions, recommendations, search
from recsite.core.admin.base import counted, watch
from recsite.core.admin.once import acts_once
from recsite.core.errors import NotFoundError, UnavailableError
from recsite.core.ids import check_id


class GenreFilter(admin.SimpleListFilter):
    title = parameter_name = "genre"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return genre_menu()

    def queryset(self, request: HttpRequest, queryset: QuerySet[Movie]) -> QuerySet[Movie]:
        return search.filtered(queryset, genres=[self.value() or ""])


class UnmatchedFilter(admin.SimpleListFilter):
    title = parameter_name = "origin"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("unmatched", "Unmatched in a personal export")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Movie]) -> QuerySet[Movie]:
        return queryset.filter(matching.unmatched()) if self.value() else queryset


@admin.register(Movie)
class MovieAdmin(Showcase):
    form = MovieForm
    fields = [
        *("public_id", "title", "year", "released", "genres", "tags", "available"),
        *("imdb_id", "url", "image"),
    ]
    list_display = ["name", "public_id", "year", "genre_names", "available", "likes"]
    search_fields = ["title"]
    search_help_text = "Words of a title, or an id"
    ordering = ["pk"]
    list_filter = ["available", UnmatchedFilter, GenreFilter]
    named_in_jobs = ["into", "could be"]
    change_form_outer_after_template: Any = "movies/neighbours.html"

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
        found = search.matching(search_term, queryset)
        is_sorted = ORDER_VAR in request.GET
        return found.order_by(*queryset.query.order_by) if is_sorted else found, False

    def get_urls(self) -> list[URLPattern]:
        merge_page, to_merge = acts_once(self.merge_page), ["movies.change_movie"]
        return [
            self.page_url(
                "import/", self.import_page, "movies_import_movies", also=MoviesForm.rights
            ),
            self.page_url("<int:key>/merge/", merge_page, "movies_merge", "delete", to_merge),
            *super().get_urls(),
        ]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **options: Any
    ) -> HttpResponse:
        if movie := options.get("obj"):
            context |= {"recommended": None, "merged_ids": catalogue.merged_ids(movie)}
            with suppress(NotFoundError, UnavailableError):
                context["recommended"] = shown(recommendations.like_movie(movie.public_id))
        return super().render_change_form(request, context, *args, **options)

    def merge_page(self, request: HttpRequest, key: int) -> HttpResponse:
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

    def import_page(self, request: HttpRequest) -> HttpResponse:
        return self.upload_page(request, MoviesForm)

    def id_in_use(self, public_id: str) -> str | None:
        if catalogue.current_id(public_id) != public_id:
            return f"This id was merged into “{catalogue.get(public_id)}”, and still names it."
        return super().id_in_use(public_id)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        catalogue.describe({obj.public_id: catalogue.details_of(obj)})
        obj.pk = catalogue.get(obj.public_id).pk

    def deleted_with(self, obj: Movie) -> list[str]:
        if (counts := opinions.counts_of_movie(obj)) is not None:
            phrases = [counted(count, kind.noun) for kind, count in counts.items() if count]
        else:
            likes = self.likes(obj)
            phrases = ["its likes" if likes is None else counted(likes, "like")]
            phrases.append("its dislikes and viewings")
        return phrases + [f"the merged id {old}" for old in catalogue.merged_ids(obj)]

    def delete_model(self, request: HttpRequest, obj: Movie) -> None:
        catalogue.delete(obj.public_id)
