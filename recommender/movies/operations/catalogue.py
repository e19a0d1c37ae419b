"""Finding, describing and deleting movies."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from django.db.models import Q, QuerySet

from recommender.movies.constants import CATALOGUE, DELETED_MOVIES, MOVIES
from recommender.movies.limits import MOST_OVERLAID
from recommender.movies.models import Movie, Opinion, User
from recommender.movies.operations.details import PARSERS
from recsite.core import jobs
from recsite.core.db import database
from recsite.core.errors import NotFoundError
from recsite.core.models import Job
from recsite.core.progress import Progress
from recsite.core.snapshots import changes, live, rebuilds

DETAILS = list(PARSERS)
NO_DETAILS = dict.fromkeys(DETAILS, "") | {"year": None}
MOVIES_PER_TRANSACTION = 5_000
USERS_PER_SWEEP = 2_000
SEARCH_RESULTS = 20


class NoSuchMovieError(NotFoundError):
    def __init__(self, movie: str) -> None:
        into = merged_into([movie]).get(movie)
        super().__init__(
            f"The movie {movie!r} was merged into {into!r}."
            if into
            else f"There is no movie {movie!r}."
        )


def get(movie: str) -> Movie:
    if found := Movie.objects.filter(public_id=movie).first():
        return found
    raise NoSuchMovieError(movie)


def merged_into(movies: Iterable[str]) -> dict[str, str]:
    """For those of the ids that were merged away, the id of the movie that they now name."""
    given, values = database.text_rows(movies)
    return dict(
        database.fetch(
            f"SELECT a.public_id, m.public_id FROM {given} JOIN movies_alias a"
            " ON a.public_id = value JOIN movies_movie m ON m.id = a.movie_id",
            [values],
        )
    )


def keys_for(movies: Sequence[str]) -> list[int]:
    """The keys under which to store opinions, creating new movies. Call it while writing."""
    merged = merged_into(movies)
    return database.keys_for(Movie, [merged.get(movie, movie) for movie in movies])


def search(text: str) -> QuerySet[Movie]:
    """Movies with this id, or with all of these words in their title."""
    if not text.strip():
        return Movie.objects.all()
    in_title = Q(*(Q(title__icontains=word) for word in text.split()))
    return Movie.objects.filter(in_title | Q(public_id=text) | Q(imdb_id=text))


def like_counts(movies: Iterable[str]) -> list[int]:
    with live.serving(MOVIES) as recommender:
        return [recommender.like_count(movie) for movie in movies]


def describe(movies: Mapping[str, Mapping[str, Any]]) -> int:
    """Set the given details of movies, creating new ones. Returns how many changed."""
    ids, changed = list(movies), 0
    for start in range(0, len(ids), MOVIES_PER_TRANSACTION):
        some = {movie: movies[movie] for movie in ids[start : start + MOVIES_PER_TRANSACTION]}
        if start:
            database.let_writers_pass()
        with changes.writing(MOVIES) as entry:
            written = _write(some)
            changed += len(written)
            if changed > MOST_OVERLAID and written:
                entry.require_rebuild()
            else:
                entry.touch(CATALOGUE, written)
    return changed


def create(movies: Mapping[str, Mapping[str, Any]]) -> None:
    """Create the movies that are new, and leave the others as they are."""
    stored = Movie.objects.only("public_id").in_bulk(movies, field_name="public_id")
    describe({movie: details for movie, details in movies.items() if movie not in stored})


def delete(movie: str) -> Job | None:
    """Delete a movie and every opinion of it.

    One with many likes leaves the answers only when the job that is returned has ended.
    """
    [likes] = like_counts([movie])
    with changes.writing(MOVIES) as entry:
        found = get(movie)
        key = found.pk
        found.delete()
        if likes > MOST_OVERLAID:
            entry.require_rebuild()
        else:
            entry.touch(DELETED_MOVIES, [movie])
        job = sweep.enqueue(movie=movie, key=key)
    return job if entry.needs_rebuild else None


@jobs.job("movies.sweep", "Delete the movie {movie}", queue=jobs.LONG, domain=MOVIES)
def sweep(progress: Progress, movie: str, key: int) -> jobs.Report:
    deleted = 0
    for users in user_ranges(progress, "Deleting opinions"):
        database.let_writers_pass()
        deleted += Opinion.objects.filter(user__in=users, movie_id=key).delete()[0]
    rebuilds.rebuild_if_asked(MOVIES, progress)
    return {"opinions deleted": deleted}


def user_ranges(progress: Progress, label: str) -> Iterator[QuerySet[User]]:
    """There is no index by movie, so work on one movie goes through the users a few at a time."""
    for after, last in database.key_ranges(User, USERS_PER_SWEEP, progress, label):
        yield User.objects.filter(pk__gt=after, pk__lte=last)


def _write(movies: Mapping[str, Mapping[str, Any]]) -> list[str]:
    stored = Movie.objects.in_bulk(movies, field_name="public_id")
    # Importing a catalogue again must not bring back what was merged away.
    known = stored.keys() | merged_into(movies).keys()
    new = [Movie(public_id=movie, **movies[movie]) for movie in movies if movie not in known]
    edited = []
    for movie, row in stored.items():
        if any(getattr(row, name) != value for name, value in movies[movie].items()):
            vars(row).update(movies[movie])
            edited.append(row)
    Movie.objects.bulk_create(new)
    Movie.objects.bulk_create(
        edited, update_conflicts=True, unique_fields=["id"], update_fields=DETAILS
    )
    return [row.public_id for row in new + edited]
