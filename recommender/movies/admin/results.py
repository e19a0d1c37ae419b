"""Ranked movies, as the console's pages show them."""

from typing import NamedTuple

from recommender.movies.models import Movie
from recommender.movies.operations import reasons
lazy from recommender.movies.serving.results import Recommendation


class Shown(NamedTuple):
    movie: Movie
    score: float
    reason: str


def shown(found: list[Recommendation]) -> list[Shown]:
    movies = Movie.objects.in_bulk([each.movie for each in found], field_name="public_id")
    return [
        Shown(movies[each.movie], each.score, reason)
        for each, reason in zip(found, reasons.in_words(found), strict=True)
        if each.movie in movies
    ]
