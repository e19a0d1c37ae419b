"""The demo's posters, which are drawn so that it needs no other site."""

import random

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from recommender.movies.importing.demo_films import films

HUES = {"Sci-Fi": 215, "Western": 25, "Romance": 335, "Horror": 275, "Comedy": 150, "Crime": 190}


@require_safe
@cache_control(max_age=3600)
def demo_poster(request: HttpRequest, movie: str) -> HttpResponse:
    if not settings.DEMO or movie not in films():
        raise Http404
    film, chance = films()[movie], random.Random(movie)
    hue = HUES[film.genre] + chance.randint(-22, 22)
    drawing = {
        "hue": hue,
        "glow": hue + chance.randint(20, 70),
        "sun": [chance.randint(45, 155), chance.randint(60, 130), chance.randint(22, 52)],
        "ridges": [
            " ".join(f"{x},{level + chance.randint(-18, 18)}" for x in range(0, 201, step))
            for level, step in [(145, 40), (180, 50)]
        ],
        "words": film.title.upper().split(" ", 2),
    }
    return render(request, "movies/demo_poster.svg", drawing, "image/svg+xml")
