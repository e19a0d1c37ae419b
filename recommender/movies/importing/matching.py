"""Which movie of the catalogue an export's film is."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from typing import NamedTuple

from django.db.models import Q, QuerySet

from recommender.movies import limits
from recommender.movies.models import Movie, Opinion
from recommender.movies.operations import catalogue
from recommender.movies.operations.titles import (
    catalogue_keys,
    loose_key,
    loose_keys,
    title_key,
    words,
)
lazy from recommender.movies.importing.formats.personal import Film

IMDB_PREFIX, LETTERBOXD_PREFIX = "imdb-", "letterboxd-"
SLUG_LENGTH = 100

# By a title's key and a year: each movie, with its IMDb id.
ByTitle = dict[tuple[str, int | None], dict[str, str]]


class Found(NamedTuple):
    movie: str
    # Whether this is the film's own id, because it is none of the candidates for certain.
    is_unmatched: bool
    candidates: list[str]
    is_near: bool = False


def own_id(film: Film) -> str:
    """The id of a film that matches nothing, which is the same in everybody's export."""
    if film.imdb_id:
        return IMDB_PREFIX + film.imdb_id
    slug = "-".join(words(film.title))
    if not 0 < len(slug) <= SLUG_LENGTH:
        slug = slug[:SLUG_LENGTH] + hashlib.sha256(film.title.encode()).hexdigest()[:12]
    parts = slug, film.year, film.namesake[:SLUG_LENGTH]
    return LETTERBOXD_PREFIX + "-".join(str(part) for part in parts if part)


class Shelf:
    """Some of the catalogue's movies, by IMDb id and by title."""

    def __init__(self, movies: QuerySet[Movie], years: Collection[int | None]) -> None:
        self._by_imdb_id: dict[str, set[str]] = defaultdict(set)
        self._by_title: ByTitle = defaultdict(dict)
        self._by_part: ByTitle = defaultdict(dict)
        near_years = {*years, *(year + step for year in years if year for step in (-1, 1))}
        for movie, title, year, imdb_id in movies.values_list(
            "public_id", "title", "year", "imdb_id"
        ):
            self._by_imdb_id[imdb_id or movie].add(movie)
            for key in catalogue_keys(title) if year in near_years else ():
                self._by_title[key, year][movie] = imdb_id
            for key in loose_keys(title) if year in years else ():
                self._by_part[key, year][movie] = imdb_id

    def candidates(self, film: Film) -> set[str]:
        return self._by_imdb_id[film.imdb_id] or _titled(film, self._by_title, title_key, film.year)

    def near(self, film: Film) -> set[str]:
        """Sites date a film by its festival or its release, and differ on subtitles."""
        if not film.year:
            return set()
        found = _titled(film, self._by_part, loose_key, film.year)
        return found | _titled(film, self._by_title, title_key, film.year - 1, film.year + 1)


def _titled(film: Film, index: ByTitle, key: Callable[[str], str], *years: int | None) -> set[str]:
    return {
        movie
        for title in filter(None, (film.title, film.original_title))
        for year in years
        for movie, imdb_id in index[key(title), year].items()
        # Two IMDb ids are two films.
        if not (film.imdb_id and imdb_id)
    }


def match(films: Collection[Film], user: str) -> dict[Film, Found]:
    """By IMDb id, by title and year, or else by a near one. Where two fit, neither is taken."""
    years, created = {film.year for film in films}, Movie.objects.filter(unmatched())
    proper, strays = Shelf(Movie.objects.exclude(unmatched()), years), Shelf(created, years)
    held = set(
        Opinion.objects.filter(user__public_id=user).values_list("movie__public_id", flat=True)
    )
    merged = catalogue.merged_into(map(own_id, films))
    exact = {film: proper.candidates(film) for film in films}
    fitting = {film: exact[film] or proper.near(film) for film in films}
    # Two films of one export are two films, such as a remake, so a near fit must be the only one.
    claims = {(own_id(film), movie) for film in films for movie in fitting[film]}
    claimants = Counter(movie for _, movie in claims)

    def find(film: Film) -> Found:
        own, candidates, stray = own_id(film), fitting[film], strays.candidates(film)
        if own in merged:
            return Found(merged[own], False, [])
        is_contested = not exact[film] and any(claimants[movie] > 1 for movie in candidates)
        fits = set() if is_contested else candidates
        # The catalogue may have gained the film since, but a repeated import must add nothing.
        chosen = ({own} & held) or (stray & held) or fits or ({own} & stray) or stray
        if len(chosen) == 1 and chosen != {own} and not film.namesake:
            return Found(min(chosen), False, [], is_near=chosen == fits != exact[film])
        return Found(own, True, sorted(candidates))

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
    return list(Movie.objects.filter(pk__in=same[: limits.SEARCH_RESULTS]))
