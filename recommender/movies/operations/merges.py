"""Merging two entries that are the same movie."""

from collections.abc import Iterable

from django.db.models import QuerySet
lazy import numpy as np

from recommender.movies.constants import (
    CATALOGUE,
    DELETED_MOVIES,
    MOVIES,
    USERS,
    VIEWING,
    Precedence,
)
from recommender.movies.models import Alias, Movie, Opinion
from recommender.movies.operations import catalogue
from recsite.core import db, jobs
from recsite.core.errors import UserError
from recsite.core.models import Job
from recsite.core.progress import Progress
from recsite.core.snapshots import backlog, changes, rebuilds
from recsite.core.snapshots.changes import LogEntry
lazy from recommender.movies.operations import bulk

# A movie that has been merged away keeps its row until its job has moved every opinion.
_UNFINISHED = """SELECT m.id, a.movie_id FROM movies_alias a
    JOIN movies_movie m ON m.public_id = a.public_id WHERE a.movie_id = COALESCE(
        (SELECT movie_id FROM movies_alias WHERE public_id = CAST(%(movie)s AS text)),
        (SELECT id FROM movies_movie WHERE public_id = CAST(%(movie)s AS text)))"""


def merge(movie: str, into: str) -> Job:
    """From now on `movie` names the other. A job moves its opinions and deletes it."""
    with changes.writing(MOVIES) as entry:
        if already := catalogue.merged_into([movie]).get(movie):
            if already == catalogue.current_id(into):
                return move_opinions.enqueue(movie=movie, into=already)
            raise UserError(f"The movie {movie!r} has been merged into {already!r} already.")
        source, target = catalogue.get(movie), catalogue.get(into)
        if source == target:
            raise UserError("A movie cannot be merged with itself.")
        Alias.objects.filter(movie=source).update(movie=target)
        Alias.objects.create(public_id=movie, movie=target)
        entry.touch(CATALOGUE, [target.public_id])
        return move_opinions.enqueue(movie=movie, into=target.public_id)


def adopt(into: str, old_ids: Iterable[str]) -> None:
    """Make these ids name a movie, as an export recorded. Those merged already stay as they are."""
    with changes.writing(MOVIES) as entry:
        target = catalogue.get(into)
        ids = set(old_ids) - {target.public_id}
        ids -= catalogue.merged_into(ids).keys()
        in_use = set(Movie.objects.filter(public_id__in=ids).values_list("public_id", flat=True))
        Alias.objects.bulk_create(Alias(public_id=old, movie=target) for old in ids - in_use)
        entry.touch(CATALOGUE, [target.public_id] if ids else [])
    for movie in sorted(in_use):
        merge(movie, into)


def finish_for_user(entry: LogEntry, user: str, movie: str) -> None:
    """Move one user's opinions of a movie ahead of the job, so that a write can find them."""
    for source, target in db.fetch_prepared(_UNFINISHED, {"movie": movie}):
        opinions = Opinion.objects.filter(user__public_id=user, movie_id=source)
        entry.touch(USERS, _move(opinions, target))


@jobs.job(
    "movies.move_opinions",
    "Merge the movie {movie} into {into}",
    queue=jobs.LONG,
    domain=MOVIES,
)
def move_opinions(progress: Progress, movie: str, into: str) -> jobs.Report:
    write = backlog.BulkWrite(MOVIES, progress, "opinions moved")
    if source := Movie.objects.filter(public_id=movie).first():
        for users in catalogue.user_ranges(progress, "Moving opinions"):
            opinions = Opinion.objects.filter(user__in=users, movie=source)
            if opinions.exists():
                with write.transaction() as entry:
                    owners = _move(opinions, _target(source).pk)
                    write.wrote(entry, len(owners), USERS, owners)
        _retire(source)
    rebuilds.rebuild_if_asked(MOVIES, progress)
    return {"opinions moved": write.rows}


def _target(source: Movie) -> Movie:
    """Asked in each transaction, since it may itself be merged or deleted meanwhile."""
    if alias := Alias.objects.filter(public_id=source.public_id).first():
        return alias.movie
    raise UserError("The movie to merge into has been deleted, so the merge was stopped.")


def _move(opinions: QuerySet[Opinion], target: int) -> list[str]:
    """Give one movie's opinions to another, as if they had named it. Returns their users."""
    columns = "user__public_id", "time", "kind", "precedence"
    if not (rows := list(opinions.order_by("user_id").values_list(*columns))):
        return []
    users, times, kinds, stored_precedences = zip(*rows, strict=True)
    precedences = np.array(stored_precedences, float)
    moved = bulk.Opinions(
        np.arange(len(users)),
        np.full(len(users), target),
        np.array(times),
        np.where(precedences == Precedence.VIEWED, VIEWING, kinds),
        precedences,
    )
    bulk.store(moved, users)
    opinions.delete()
    return list(users)


def _retire(source: Movie) -> None:
    with changes.writing(MOVIES) as entry:
        target = _target(source)
        catalogue.set_details({source.public_id: catalogue.details_of(source)})
        Movie.objects.filter(pk=source.pk).delete()
        entry.touch(CATALOGUE, [target.public_id])
        if backlog.lacks_an_import(MOVIES):
            entry.require_rebuild()
        else:
            entry.touch(DELETED_MOVIES, [source.public_id])
