"""What `Recommender` returns, and what it raises."""

from types import MethodType
from typing import NamedTuple

from recommender.movies.engine.ranked import RankedList
from recommender.movies.serving.movie_table import MovieTable


class Match(NamedTuple):
    user: str
    score: float


class Recommendation(NamedTuple):
    movie: str
    title: str
    score: float
    because: list[str]  # the user's own movies that contributed most
    basis: str  # one of `constants.BASES`
    year: int | None
    genres: list[str]
    url: str
    image: str


class HomeRow(NamedTuple):
    row: str  # one of `constants.HOME_ROWS`
    title: str
    results: list[Recommendation]


class UnknownUserError(KeyError):
    """No user has this id."""


class UnknownMovieError(KeyError):
    """No movie has this id."""


# Twice as quick as calling the classes.
new_match = MethodType(tuple.__new__, Match)
_new_recommendation = MethodType(tuple.__new__, Recommendation)


class _Cards(dict[int, tuple[str, str, int | None, tuple[str, ...], str, str]]):
    """What results show of each movie, decoded when it is first shown."""

    def __init__(self, movies: MovieTable) -> None:
        self._movies = movies

    def __missing__(self, movie: int) -> tuple[str, str, int | None, tuple[str, ...], str, str]:
        each = self._movies.details(movie)
        card = self._movies[movie], each.title, each.year, each.genres, each.url, each.image
        return self.setdefault(movie, card)


def described(ranked: RankedList, movies: MovieTable, offset: int = 0) -> list[Recommendation]:
    """The list from `offset` on, with ids and details in place of numbers."""
    numbers, scores, reasons, bases = ranked.after(offset) if offset else ranked
    cards = movies.derived.get(_Cards) or movies.derived.setdefault(_Cards, _Cards(movies))
    columns = numbers.tolist(), scores.tolist(), movies.ids.take(reasons).tolist(), bases
    found = []
    for number, score, because, basis in zip(*columns, strict=True):
        while because and because[-1] is None:
            because.pop()
        movie, title, year, genres, url, image = cards[number]
        fields = movie, title, score, because, basis, year, [*genres], url, image
        found.append(_new_recommendation(fields))
    return found
