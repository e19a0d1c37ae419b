"""Finding, describing and deleting movies."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from recommender.movies import limits
from recommender.movies.constants import CATALOGUE, DELETED_MOVIES, MOVIES
from recommender.movies.models import Alias, Movie, Opinion, User
from recommender.movies.operations import folding
from recommender.movies.operations.details import PARSERS
from recsite.core import db, jobs
from recsite.core.errors import ConflictError, NotFoundError
from recsite.core.models import Job
from recsite.core.progress import Progress
from recsite.core.snapshots import changes, live, rebuilds
from recsite.core.snapshots.backlog import BulkWrite

DETAILS = list(PARSERS)
NO_DETAILS = dict.fromkeys(DETAILS, "") | {"year": None, "released": None, "available": True}
MOVIES_PER_TRANSACTION = 5_000
USERS_PER_SWEEP = 2_000


class NoSuchMovieError(NotFoundError):
    def __init__(self, movie: str) -> None:
        super().__init__(f"There is no movie {movie!r}.")


def get(movie: str) -> Movie:
    """By its id, or by an id that was merged into it."""
    if found := Movie.objects.filter(public_id=current_id(movie)).first():
        return found
    raise NoSuchMovieError(movie)


def current_id(movie: str) -> str:
    return merged_into([movie]).get(movie, movie)


def merged_into(movies: Iterable[str]) -> dict[str, str]:
    """For those of the ids that were merged away, the id of the movie that they now name."""
    given, values = db.text_rows(movies)
    return dict(
        db.fetch(
            f"SELECT a.public_id, m.public_id FROM {given} JOIN movies_alias a"
            " ON a.public_id = value JOIN movies_movie m ON m.id = a.movie_id",
            [values],
        )
    )


def merged_ids(movie: Movie) -> list[str]:
    """The ids that were merged into it."""
    return sorted(Alias.objects.filter(movie=movie).values_list("public_id", flat=True))


def keys_for(movies: Sequence[str]) -> list[int]:
    """The keys under which to store opinions, creating new movies. Call it while writing."""
    merged = merged_into(movies)
    return db.keys_for(Movie, [merged.get(movie, movie) for movie in movies])


def details_of(movie: Movie) -> dict[str, Any]:
    return {name: getattr(movie, name) for name in DETAILS}


def like_counts(movies: Iterable[str]) -> list[int]:
    with live.serving(MOVIES) as recommender:
        return [recommender.like_count(movie) for movie in movies]


def describe(movies: Mapping[str, Mapping[str, Any]], progress: Progress | None = None) -> int:
    """Set the given details of movies, creating new ones. Returns how many changed."""
    ids, write = list(movies), BulkWrite(MOVIES, progress)
    for start in range(0, len(ids), MOVIES_PER_TRANSACTION):
        some = {movie: movies[movie] for movie in ids[start : start + MOVIES_PER_TRANSACTION]}
        with write.transaction() as entry:
            changed = set_details(some)
            write.wrote(entry, len(changed), CATALOGUE, changed)
    return write.rows


def create(movies: Mapping[str, Mapping[str, Any]]) -> None:
    """Create the movies that are new, and leave the others as they are."""
    stored = Movie.objects.only("public_id").in_bulk(movies, field_name="public_id")
    describe({movie: details for movie, details in movies.items() if movie not in stored})


def set_details(movies: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """Call it while writing. Returns the movies that changed.

    Details under a merged id are the duplicate's, so they only fill in what the movie lacks.
    """
    merged = merged_into(movies)
    rows = Movie.objects.in_bulk(
        {merged.get(each, each) for each in movies}, field_name="public_id"
    )
    before = {movie: details_of(row) for movie, row in rows.items()}
    for movie, given in movies.items():
        if movie not in merged:
            row = rows.get(movie) or rows.setdefault(movie, Movie(public_id=movie))
            if given.get("released") and row.released and row.year == row.released.year:
                # The year came from the date, so it follows a correction.
                row.year = None
            vars(row).update(given)
    for old, movie in merged.items():
        blanks = [name for name in movies[old] if getattr(rows[movie], name) in ("", None)]
        vars(rows[movie]).update({name: movies[old][name] for name in blanks})
    for row in rows.values():
        row.year = row.year or (row.released.year if row.released else None)
    changed = [row for movie, row in rows.items() if details_of(row) != before.get(movie)]
    _save(changed)
    return [row.public_id for row in changed]


def delete(movie: str) -> Job | None:
    """Delete a movie and every opinion of it. It leaves the answers at once.

    One with many likes stays in the sizes that similar users are scored by, until the job that
    is returned has ended.
    """
    [likes] = like_counts([movie])
    with changes.writing(MOVIES) as entry:
        found = get(movie)
        if found.public_id != movie:
            # Whoever tidies a duplicate away does not mean the film that it was merged into.
            raise ConflictError(
                f"The movie {movie!r} was merged into {found.public_id!r}."
                " To delete that movie and its likes, name it by that id."
            )
        # Those being merged into it go too, or they would be movies of their own again.
        unfinished = Movie.objects.filter(public_id__in=merged_ids(found))
        for each in [*unfinished, found]:
            job = sweep.enqueue(movie=each.public_id, key=each.pk)
            entry.touch(DELETED_MOVIES, [each.public_id])
            each.delete()
        if likes > limits.MOST_OVERLAID:
            entry.require_rebuild()
    return job if entry.needs_rebuild else None


@jobs.job("movies.sweep", "Delete the movie {movie}", queue=jobs.LONG, domain=MOVIES)
def sweep(progress: Progress, movie: str, key: int) -> jobs.Report:
    deleted = 0
    for users in user_ranges(progress, "Deleting opinions"):
        db.let_writers_pass()
        with transaction.atomic():
            deleted += Opinion.objects.filter(user__in=users, movie_id=key).delete()[0]
            progress.record("opinions deleted", deleted)
    rebuilds.rebuild_if_asked(MOVIES, progress)
    return {"opinions deleted": deleted}


def user_ranges(progress: Progress, label: str) -> Iterator[QuerySet[User]]:
    """There is no index by movie, so work on one movie goes through the users a few at a time."""
    for after, last in db.key_ranges(User, USERS_PER_SWEEP, progress, label):
        yield User.objects.filter(pk__gt=after, pk__lte=last)


def _save(rows: Sequence[Movie]) -> None:
    for row in rows:
        row.folded_title = folding.folded_title(row.title)
        row.folded_labels = folding.folded_labels(row.genres, row.tags)
    edited = [row for row in rows if row.pk]
    Movie.objects.bulk_create(row for row in rows if not row.pk)
    Movie.objects.bulk_create(
        edited,
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=[*DETAILS, "folded_title", "folded_labels"],
    )
