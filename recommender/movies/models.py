from datetime import datetime

from django.db import models

from recommender.movies.constants import Kind, Precedence
from recsite.core import limits
from recsite.core.ids import validate_id
from recsite.core.importing.tables.dates import from_microseconds


class User(models.Model):
    """Somebody who has opinions of movies."""

    public_id = models.CharField(
        "id", max_length=limits.ID_LENGTH, unique=True, validators=[validate_id]
    )

    def __str__(self) -> str:
        return self.public_id


class Movie(models.Model):
    public_id = models.CharField(
        "id", max_length=limits.ID_LENGTH, unique=True, validators=[validate_id]
    )
    title = models.CharField(max_length=limits.TITLE_LENGTH, blank=True, default="", db_default="")
    year = models.PositiveSmallIntegerField(null=True, blank=True)
    released = models.DateField(null=True, blank=True)
    available = models.BooleanField(default=True, db_default=True)
    # Genres and tags are joined with "|", as MovieLens has them.
    genres = models.CharField(max_length=limits.TITLE_LENGTH, blank=True, default="", db_default="")
    tags = models.TextField(blank=True, default="", db_default="")
    imdb_id = models.CharField("IMDb id", max_length=12, blank=True, default="", db_default="")
    url = models.CharField(
        "URL", max_length=limits.URL_LENGTH, blank=True, default="", db_default=""
    )
    image = models.CharField(max_length=limits.URL_LENGTH, blank=True, default="", db_default="")
    # The title, genres and tags as searches compare them. SQLite folds only ASCII letters.
    folded_title = models.TextField(default="", db_default="", editable=False)
    folded_labels = models.TextField(default="", db_default="", editable=False)

    def __str__(self) -> str:
        return self.title or self.public_id

    @property
    def genre_list(self) -> list[str]:
        return self.genres.split("|") if self.genres else []

    @property
    def tag_list(self) -> list[str]:
        return self.tags.split("|") if self.tags else []


class Alias(models.Model):
    """The id of a movie that was merged into another. From then on it names that one."""

    public_id = models.CharField("id", max_length=limits.ID_LENGTH, unique=True)
    movie = models.ForeignKey(Movie, models.CASCADE)

    def __str__(self) -> str:
        return self.public_id


class Opinion(models.Model):
    """The key is the only index, and there are no constraints: each would double an import's time.

    So a deleted movie's rows stay until a job sweeps them, and readers join on the movie.
    """

    pk = models.CompositePrimaryKey("user", "movie")
    user = models.ForeignKey(User, models.DO_NOTHING, db_constraint=False, db_index=False)
    movie = models.ForeignKey(Movie, models.DO_NOTHING, db_constraint=False, db_index=False)
    # Microseconds since 1970.
    time = models.BigIntegerField()
    kind = models.SmallIntegerField(choices=[(kind.value, kind.word) for kind in Kind])
    # NULL, which takes no room, for an opinion that only a newer one replaces.
    precedence = models.SmallIntegerField(
        null=True, choices=[(each.value, each.name.lower()) for each in Precedence]
    )

    def __str__(self) -> str:
        return f"{Kind(self.kind).word} of {self.movie} by {self.user}"

    @property
    def timestamp(self) -> datetime:
        return from_microseconds(self.time)
