"""Merging two entries that are the same movie."""

from django.db.models import QuerySet

from recommender.movies.constants import CATALOGUE, DELETED_MOVIES, MOVIES, USERS
from recommender.movies.limits import MOST_OVERLAID
from recommender.movies.models import Alias, Movie, Opinion
from recommender.movies.operations import catalogue
from recsite.core import jobs
from recsite.core.db import database
from recsite.core.errors import UserError
from recsite.core.models import Job
from recsite.core.progress import Progress
from recsite.core.snapshots import changes, rebuilds


def merge(movie: str, into: str) -> Job:
    """From now on `movie` names the other in writes. A job moves its opinions and deletes it."""
    with changes.writing(MOVIES):
        source, target = catalogue.get(movie), catalogue.get(into)
        if source == target:
            raise UserError("A movie cannot be merged with itself.")
        if catalogue.merged_into([movie, into]):
            raise UserError("One of these movies is being merged already.")
        Alias.objects.filter(movie=source).update(movie=target)
        Alias.objects.create(public_id=movie, movie=target)
        return move_opinions.enqueue(movie=movie, into=into)


@jobs.job(
    "movies.move_opinions",
    "Merge the movie {movie} into {into}",
    queue=jobs.LONG,
    domain=MOVIES,
)
def move_opinions(progress: Progress, movie: str, into: str) -> jobs.Report:
    source, moved = Movie.objects.filter(public_id=movie).first(), 0
    if source:
        for users in catalogue.user_ranges(progress, "Moving opinions"):
            opinions = Opinion.objects.filter(user__in=users, movie=source)
            if count := opinions.count():
                moved += count
                _move(source, opinions, overlay=moved <= MOST_OVERLAID)
        _retire(source)
    rebuilds.rebuild_if_asked(MOVIES, progress)
    return {"opinions moved": moved}


def _target(source: Movie) -> Movie:
    """Asked in each transaction, since it may itself be merged or deleted meanwhile."""
    if alias := Alias.objects.filter(public_id=source.public_id).first():
        return alias.movie
    raise UserError("The movie to merge into has been deleted, so the merge was stopped.")


def _move(source: Movie, opinions: QuerySet[Opinion], overlay: bool) -> None:
    import numpy as np

    from recommender.movies.operations import bulk

    database.let_writers_pass()
    with changes.writing(MOVIES) as entry:
        target = _target(source)
        rows = list(opinions.order_by("user_id").values_list("user__public_id", "time", "kind"))
        if not rows:
            return
        ids, times, kinds = zip(*rows, strict=True)
        columns = (
            np.arange(len(ids)),
            np.full(len(ids), target.pk),
            np.array(times),
            np.array(kinds),
        )
        bulk.store(bulk.Opinions(*columns), ids)
        opinions.delete()
        if overlay:
            entry.touch(USERS, ids)
        else:
            entry.require_rebuild()


def _retire(source: Movie) -> None:
    with changes.writing(MOVIES) as entry:
        target = _target(source)
        blanks = [name for name in catalogue.DETAILS if not getattr(target, name)]
        Movie.objects.filter(pk=target.pk).update(
            **{name: getattr(source, name) for name in blanks}
        )
        Movie.objects.filter(pk=source.pk).delete()
        entry.touch(CATALOGUE, [target.public_id])
        if rebuilds.lacks_an_import(MOVIES):
            entry.require_rebuild()
        else:
            entry.touch(DELETED_MOVIES, [source.public_id])
