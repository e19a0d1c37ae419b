from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from recommender.movies import catalogue, tasks
from recommender.movies.formats import details
from recommender.movies.models import Movie
from recsite.core.admin.base import SiteAdmin, UploadForm
from recsite.core.errors import UnavailableError


class MoviesForm(UploadForm):
    introduction = (
        "A table with movie and title columns, and perhaps year, genres, imdb_id, url and image;"
        " or MovieLens or MovieTweetings as published. CSV, Excel, .gz or .zip."
    )
    date_order = decimal = None  # type: ignore[assignment]


class MovieForm(forms.ModelForm):
    def clean(self) -> dict[str, Any]:
        parsed, faults = details.parse_all(self.cleaned_data)
        if faults:
            raise forms.ValidationError(faults)
        return parsed


@admin.register(Movie)
class MovieAdmin(SiteAdmin):
    form = MovieForm
    fields = ["public_id", *catalogue.DETAILS]
    list_display = ["name", "public_id", "year", "genre_names", "likes"]
    search_fields = ["title"]
    search_help_text = "Words of a title, or an id"
    ordering = ["pk"]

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
        return queryset & catalogue.search(search_term), False

    def get_urls(self) -> list[URLPattern]:
        page = self.page_url("import/", self.import_page, "movies_import_movies", "add")
        return [page, *super().get_urls()]

    def import_page(self, request: HttpRequest) -> HttpResponse:
        return self.upload_page(request, MoviesForm, tasks.import_movies, "Import movies")

    def save_model(self, request: HttpRequest, obj: Movie, form: Any, change: bool) -> None:
        catalogue.describe(
            {obj.public_id: {name: getattr(obj, name) for name in catalogue.DETAILS}}
        )
        obj.pk = catalogue.get(obj.public_id).pk

    def delete_model(self, request: HttpRequest, obj: Movie) -> None:
        if catalogue.delete(obj.public_id):
            self.message_user(request, "Many like it, so it leaves the answers when its job ends.")
