"""Recommendations, as the admin's pages show them."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from recommender.movies.models import Movie

if TYPE_CHECKING:
    from recommender.movies.serving.results import Recommendation


class Shown(NamedTuple):
    movie: Movie
    score: float
    because: list[Movie]
    basis: str


def shown(found: list[Recommendation]) -> list[Shown]:
    ids = {movie for each in found for movie in (each.movie, *each.because)}
    movies = Movie.objects.in_bulk(ids, field_name="public_id")
    return [
        Shown(movies[movie], score, [movies[like] for like in because if like in movies], basis)
        for movie, _, score, because, basis, *_ in found
        if movie in movies
    ]
