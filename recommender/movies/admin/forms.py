"""The forms that describe, find and filter movies."""

from contextlib import suppress
from typing import Any

from django import forms
from unfold.widgets import UnfoldAdminSelect2MultipleWidget, UnfoldAdminTextareaWidget

from recommender.movies import limits
from recommender.movies.models import Movie
from recommender.movies.operations import catalogue, details, labels, search
from recsite.core.admin.base import StyledForm
from recsite.core.admin.forms import LinesField
from recsite.core.errors import UnavailableError
from recsite.core.ids import validate_id
from recsite.core.limits import ID_LENGTH

MOST_SORTED = 500
# The most used. A longer menu is slow to load, and no help.
GENRES_IN_MENU = 300


class GenresField(forms.MultipleChoiceField):
    """A menu of the catalogue's genres, into which a new one can be typed."""

    widget = UnfoldAdminSelect2MultipleWidget({"data-tags": "true"})

    def valid_value(self, value: str) -> bool:
        return True

    def clean(self, value: Any) -> str:
        return "|".join(super().clean(value))


class TagsField(LinesField):
    widget = UnfoldAdminTextareaWidget({"rows": 5})

    def clean(self, value: Any) -> Any:
        return "|".join(super().clean(value))


class MovieForm(forms.ModelForm):
    genres = GenresField(required=False, help_text="Choose from the menu, or type a new one.")
    tags = TagsField(
        required=False, help_text="One on each line: any labels, such as a director or region:de."
    )

    class Meta:
        help_texts = {
            "year": "If empty, it comes from the release date or the title.",
            "available": "If off, it is in no ranked answer or chart, and keeps its likes.",
            "image": "The address of its poster.",
        }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        own = self.instance.genre_list
        self.initial.update(genres=own, tags=self.instance.tag_list)
        if isinstance(field := self.fields.get("genres"), GenresField):
            sent = field.widget.value_from_datadict(self.data, self.files, "genres") or []
            names = dict.fromkeys([*own, *sent, *(name for name, _ in genre_menu())])
            field.choices = [(name, name) for name in names]

    def clean(self) -> dict[str, Any]:
        given = {name: value for name, value in self.cleaned_data.items() if value is not None}
        parsed, faults = details.parse_all(given)
        if faults:
            raise forms.ValidationError(faults)
        return self.cleaned_data | parsed


def genre_menu() -> list[tuple[str, str]]:
    with suppress(UnavailableError):
        names = [genre.name for genre in labels.genres()[:GENRES_IN_MENU]]
        return [(name, name) for name in sorted(names, key=str.casefold)]
    return []


class GenreField(forms.ChoiceField):
    def __init__(self, label: str, blank: str) -> None:
        super().__init__(label=label, required=False, choices=lambda: [("", blank), *genre_menu()])

    def valid_value(self, value: str) -> bool:
        """A link may name a genre that the menu lacks."""
        return True


def _year_field(label: str) -> forms.IntegerField:
    return forms.IntegerField(label=label, required=False, min_value=0, max_value=limits.YEAR)


def _tag_field(label: str) -> forms.CharField:
    return forms.CharField(label=label, required=False, max_length=ID_LENGTH)


class FiltersForm(StyledForm):
    genres = GenreField("Genre", "Any")
    exclude_genres = GenreField("Without the genre", "None")
    tags = _tag_field("Tag")
    exclude_tags = _tag_field("Without the tag")
    year_from = _year_field("From the year")
    year_to = _year_field("To the year")

    def clean(self) -> dict[str, Any]:
        first, last = self.cleaned_data.get("year_from"), self.cleaned_data.get("year_to")
        if first is not None and last is not None and first > last:
            self.add_error("year_to", "This is before the first year.")
        return self.cleaned_data

    def filters(self) -> dict[str, Any]:
        """Those that are filled in rightly, as the operations take them."""
        self.is_valid()
        given = {name: self.cleaned_data.get(name) for name in FiltersForm.base_fields}
        return {name: value for name, value in given.items() if value not in ("", None)}


class ViewerForm(FiltersForm):
    user = forms.CharField(
        required=False,
        validators=[validate_id],
        widget=forms.TextInput({"placeholder": "A visitor"}),
    )
    field_order = ["user"]

    def viewer(self) -> str | None:
        self.is_valid()
        return self.cleaned_data.get("user") or None


class SearchForm(StyledForm):
    search = forms.CharField(label="Words of a title, or an id", required=False, max_length=200)

    def found(self) -> list[Movie]:
        """The best fit first, and among equals the most liked."""
        if not (self.is_valid() and self.cleaned_data["search"]):
            return []
        movies = list(search.matching(self.cleaned_data["search"])[:MOST_SORTED])
        likes = catalogue.like_counts([each.public_id for each in movies])
        ranks = {
            each: (vars(each)["fit"], -count) for each, count in zip(movies, likes, strict=True)
        }
        return sorted(movies, key=ranks.__getitem__)[: limits.SEARCH_RESULTS]
