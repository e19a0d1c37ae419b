"""Finding, describing and deleting movies."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db.models import Max, Q, QuerySet

from recommender.movies.domain import CATALOGUE, DELETED_MOVIES, MOST_OVERLAID, MOVIES
from recommender.movies.formats.details import PARSERS
from recommender.movies.models import Movie, Opinion, User
from recsite.core import changes, database, jobs, live, rebuilds
from recsite.core.errors import NotFoundError
from recsite.core.models import Job
from recsite.core.work import Work

DETAILS = list(PARSERS)
NO_DETAILS = dict.fromkeys(DETAILS, "") | {"year": None}
MOVIES_PER_TRANSACTION = 5_000
USERS_PER_SWEEP = 2_000


def get(movie: str) -> Movie:
    if found := Movie.objects.filter(public_id=movie).first():
        return found
    raise NotFoundError(f"There is no movie {movie!r}.")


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
        with changes.writing(MOVIES.name) as entry:
            written = _write(some)
            changed += len(written)
            if changed > MOST_OVERLAID and written:
                entry.require_rebuild()
            else:
                entry.touch(CATALOGUE, written)
    return changed


def delete(movie: str) -> Job | None:
    """Delete a movie and every opinion of it.

    One with many likes leaves the answers only when the job that is returned has ended.
    """
    [likes] = like_counts([movie])
    with changes.writing(MOVIES.name) as entry:
        found = get(movie)
        key = found.pk
        found.delete()
        if likes > MOST_OVERLAID:
            entry.require_rebuild()
        else:
            entry.touch(DELETED_MOVIES, [movie])
        job = sweep.enqueue(movie=movie, key=key)
    return job if entry.needs_rebuild else None


@jobs.job("Delete the movie {movie}", queue=jobs.LONG, domain=MOVIES.name)
def sweep(work: Work, movie: str, key: int) -> jobs.Report:
    """There is no index by movie, so this goes through the users a few at a time."""
    last_user = User.objects.aggregate(last=Max("pk", default=0))["last"]
    work.step("Deleting opinions", total=last_user)
    deleted = 0
    for after in range(0, last_user, USERS_PER_SWEEP):
        users = User.objects.filter(pk__gt=after, pk__lte=after + USERS_PER_SWEEP)
        database.let_writers_pass()
        deleted += Opinion.objects.filter(user__in=users, movie_id=key).delete()[0]
        work.advance(USERS_PER_SWEEP)
    if rebuilds.lacks_an_import(MOVIES):
        rebuilds.rebuild(MOVIES, work)
    return {"opinions deleted": deleted}


def _write(movies: Mapping[str, Mapping[str, Any]]) -> list[str]:
    stored = Movie.objects.in_bulk(movies, field_name="public_id")
    new = [Movie(public_id=movie, **movies[movie]) for movie in movies if movie not in stored]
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
