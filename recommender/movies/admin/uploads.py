from django import forms

from recommender.movies import tasks
from recsite.core.admin.forms import AS_SHOWN, LinesField, UploadForm
from recsite.core.limits import ID_LENGTH

# A catalogue's `merged_ids` column merges movies, which deletes the duplicates.
CATALOGUE_RIGHTS = ("movies.add_movie", "movies.change_movie", "movies.delete_movie")


class MoviesForm(UploadForm):
    kind = tasks.import_movies
    title = "Import movies"
    route = "admin:movies_import_movies"
    rights = CATALOGUE_RIGHTS
    introduction = (
        "A table with movie and title columns, and perhaps year, genres, tags, imdb_id, url and"
        " image; or MovieLens or MovieTweetings as published. CSV, Excel, .gz or .zip."
    )
    decimal = None  # type: ignore[assignment]


class LikesForm(UploadForm):
    kind = tasks.import_likes
    title = "Import likes"
    route = "admin:movies_import"
    # A data set's zip brings its catalogue with it.
    rights = ("movies.add_user", "movies.change_user", *CATALOGUE_RIGHTS)
    usual = ("user", "scale")
    introduction = (
        "A table with user and movie columns, and perhaps rating and timestamp; MovieLens or"
        " MovieTweetings as published; or one person's Letterboxd or IMDb export."
        " CSV, Excel, .gz or .zip."
    )
    user = forms.CharField(
        required=False,
        max_length=ID_LENGTH,
        help_text="Whose file it is, if it has no user column.",
    )
    scale = forms.FloatField(
        required=False, help_text="The highest possible rating, if the file leaves it in doubt."
    )
    min_rating = forms.FloatField(
        label="Least rating of a like", required=False, help_text="By default, 80% of the scale."
    )
    zero = forms.ChoiceField(
        label="A rating of 0",
        required=False,
        choices=[AS_SHOWN, ("unrated", "Not rated"), ("lowest", "The lowest rating")],
    )
    feedback = LinesField(
        label="Words for feedback",
        required=False,
        help_text="One on each line, such as purchase=like. A word can mean like, dislike, view or"
        " skip.",
    )
