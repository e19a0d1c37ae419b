"""The demo's users. Each has a taste for two genres, and is quick to watch new films."""

import random
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.urls import reverse
from django.utils import timezone

from recommender.movies.constants import VIEWING
from recommender.movies.importing.demo_films import GENRES, films
from recommender.movies.operations import bulk, catalogue

USER_COUNT = 400
HISTORY_DAYS = 700
# The mean wait between a release, or a film that was liked, and watching it or its sequel.
DAYS_TO_WATCH = 6
UNRATED_SHARE = 0.15


def create() -> None:
    chance, now = random.Random(1), timezone.now()
    details = {
        movie: {
            "title": film.title,
            "genres": film.genre,
            "tags": "|".join(film.tags),
            "released": (now - timedelta(days=film.days_old)).date(),
            "image": reverse("demo_poster", args=[movie]),
        }
        for movie, film in films().items()
    }
    catalogue.describe(details)
    rows = [
        {"user": f"demo-{number:03}", "movie": movie, "timestamp": now - timedelta(days=age)} | said
        for number in range(1, USER_COUNT + 1)
        for movie, age, said in _history(chance)
    ]
    bulk.store_rows(rows, scale=5)


def _history(chance: random.Random) -> Iterator[tuple[str, float, dict[str, Any]]]:
    """One user's films, how many days ago they watched each, and what they said."""
    themes = {genre: chance.choice(GENRES[genre][2]) for genre in chance.sample(list(GENRES), 2)}
    appetite = chance.uniform(0.3, 1.0)
    liked: dict[str, float] = {}
    for movie, film in films().items():
        is_to_taste = film.genre in themes
        interest = 1 if film.theme == themes.get(film.genre) else 0.55 if is_to_taste else 0.12
        since = min(film.days_old, liked.get(film.follows, film.days_old))
        if chance.random() > (0.85 if film.follows in liked else appetite * interest * film.appeal):
            continue
        age = since - chance.expovariate(1 / DAYS_TO_WATCH)
        if since > HISTORY_DAYS:
            age = chance.uniform(0, HISTORY_DAYS)
        rating = chance.choice((3, 4, 4, 5, 5) if is_to_taste else (1, 2, 3, 4))
        if age > 0 and chance.random() < UNRATED_SHARE:
            yield movie, age, {"opinion": VIEWING}
        elif age > 0:
            liked |= {movie: age} if rating >= 4 else {}
            yield movie, age, {"rating": rating}
