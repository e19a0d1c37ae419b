"""From the log of writes to a live `Recommender`. Every query comes before the model is touched."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

from recommender.movies.constants import CATALOGUE, DELETED_MOVIES, OPINIONS, USERS, Kind
from recommender.movies.models import Alias, Movie
from recommender.movies.serving.details import MovieDetails
from recommender.movies.serving.edits import Event
from recommender.movies.serving.recommender import Recommender
from recsite.core import db
from recsite.core.domains import Changes

USERS_PER_REREAD = 100
MICROSECONDS = 1e6


class StoredMovie(NamedTuple):
    key: int
    id: str
    details: MovieDetails


class Update(NamedTuple):
    opinions: list[dict[str, Any]]
    deleted_movies: Collection[str]
    movies: list[StoredMovie]
    users: dict[str, list[Event] | None]  # None for one who was erased

    def apply(self, recommender: Recommender) -> None:
        for each in self.opinions:
            event = Event(each["movie"], each["kind"], each["time"] / MICROSECONDS)
            recommender.add_event(each["user"], event)
        for movie in self.deleted_movies:
            recommender.remove_movie(movie, quickly=True)
        for stored in self.movies:
            recommender.describe_movie(stored.id, *stored.details)
        for user, opinions in self.users.items():
            if opinions is None:
                recommender.remove_user(user)
            else:
                recommender.set_events(user, opinions)


def read(changes: Changes) -> Update:
    touched, opinions = changes.touched, []
    users = dict.fromkeys(touched[USERS])
    for each in changes.records[OPINIONS]:
        if each["kind"] == Kind.NONE or each["movie"] in touched[DELETED_MOVIES]:
            users[each["user"]] = None
        else:
            opinions.append(each)
    ids = list(users)
    for start in range(0, len(ids), USERS_PER_REREAD):
        users |= _stored_users(ids[start : start + USERS_PER_REREAD])
    movies = stored_details(touched[CATALOGUE]) if touched[CATALOGUE] else []
    return Update(opinions, touched[DELETED_MOVIES], movies, users)


def stored_details(ids: Collection[str] | None = None) -> list[StoredMovie]:
    """These movies, or else all of them."""
    movies, aliases = Movie.objects.all(), Alias.objects.all()
    if ids is not None:
        movies, aliases = movies.filter(public_id__in=ids), aliases.filter(movie__public_id__in=ids)
    merged = defaultdict(list)
    for key, old in aliases.values_list("movie_id", "public_id"):
        merged[key].append(old)
    columns = "title", "year", "genres", "tags", "released", "available", "url", "image"
    found = []
    for key, movie, title, year, genres, tags, *rest in movies.values_list(
        "pk", "public_id", *columns
    ):
        labels = tuple(genres.split("|")), tuple(tags.split("|"))
        details = MovieDetails._make([title, year or None, *labels, *rest, tuple(merged[key])])
        found.append(StoredMovie(key, movie, details))
    return found


def _stored_users(users: list[str]) -> dict[str, list[Event]]:
    given, values = db.text_rows(users)
    # Movie ids cannot hold a slash.
    # With a join in place of the look-up, Postgres may choose to read the whole catalogue.
    movie = "(SELECT m.public_id FROM movies_movie m WHERE m.id = o.movie_id)"
    opinion = f"({movie} || '/' || o.kind || '/' || o.time)"
    found = db.fetch(
        f"SELECT public_id, (SELECT {db.joined(opinion, '/')} FROM movies_opinion o"
        f" WHERE o.user_id = u.id AND o.kind <> {Kind.NONE})"
        f" FROM {given} JOIN movies_user u ON public_id = value",
        [values],
    )
    return {user: _events(text.split("/") if text else []) for user, text in found}


def _events(fields: list[str]) -> list[Event]:
    rows = zip(fields[::3], fields[1::3], fields[2::3], strict=True)
    return [Event(movie, int(kind), int(time) / MICROSECONDS) for movie, kind, time in rows]
