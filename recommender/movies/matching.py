"""Which movie of the catalogue an export's film is."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple

from django.db.models import Q

from recommender.movies import catalogue
from recommender.movies.formats.titles import catalogue_keys, title_key, words
from recommender.movies.models import Movie

if TYPE_CHECKING:
    from recommender.movies.formats.personal import Film

IMDB_PREFIX, LETTERBOXD_PREFIX = "imdb-", "letterboxd-"
SLUG_LENGTH = 100


class Found(NamedTuple):
    movie: str
    # Whether this is the film's own id, because it is none of the candidates for certain.
    is_unmatched: bool
    candidates: list[str]


def own_id(film: Film) -> str:
    """The id of a film that matches nothing, which is the same in everybody's export."""
    if film.imdb_id:
        return IMDB_PREFIX + film.imdb_id
    slug = "-".join(words(film.title))
    if not 0 < len(slug) <= SLUG_LENGTH:
        slug = slug[:SLUG_LENGTH] + hashlib.sha256(film.title.encode()).hexdigest()[:12]
    parts = slug, film.year, film.namesake[:SLUG_LENGTH]
    return LETTERBOXD_PREFIX + "-".join(str(part) for part in parts if part)


def match(films: Collection[Film]) -> dict[Film, Found]:
    """By IMDb id, or else by title and year. Where two movies fit, neither is taken."""
    by_imdb_id, by_title = defaultdict(set), defaultdict(set)
    years = {film.year for film in films}
    imdb_ids = {}
    for movie, title, year, imdb_id in Movie.objects.values_list(
        "public_id", "title", "year", "imdb_id"
    ).iterator():
        imdb_ids[movie] = imdb_id
        by_imdb_id[imdb_id or movie].add(movie)
        for key in catalogue_keys(title) if year in years else ():
            by_title[key, year].add(movie)
    merged = catalogue.merged_into(map(own_id, films))

    def find(film: Film) -> Found:
        own = own_id(film)
        if own in merged:
            return Found(merged[own], False, [])
        candidates = by_imdb_id[film.imdb_id] if film.imdb_id else set()
        if not candidates:
            keys = {title_key(title) for title in (film.title, film.original_title) if title}
            candidates = {
                movie
                for key in keys
                for movie in by_title[key, film.year]
                # Two IMDb ids are two films.
                if not (film.imdb_id and imdb_ids[movie])
            }
        # A film that once matched nothing keeps its id, so that a repeated import adds nothing.
        if len(candidates) == 1 and own not in imdb_ids and not film.namesake:
            return Found(min(candidates), False, [])
        return Found(own, True, sorted(candidates - {own}))

    return {film: find(film) for film in films}


def unmatched() -> Q:
    """The movies that imports created."""
    return Q(public_id__startswith=IMDB_PREFIX) | Q(public_id__startswith=LETTERBOXD_PREFIX)


def namesakes(movie: Movie) -> list[Movie]:
    """Other movies of the same title, from the same year or the next or last."""
    keys, year = catalogue_keys(movie.title), movie.year
    near = Q(year=None) | Q(year__range=(year - 1, year + 1)) if year else Q()
    others = Movie.objects.filter(near).exclude(pk=movie.pk).exclude(title="")
    same = [key for key, title in others.values_list("pk", "title") if keys & catalogue_keys(title)]
    return list(Movie.objects.filter(pk__in=same[: catalogue.SEARCH_RESULTS]))
