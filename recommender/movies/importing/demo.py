"""A small generated catalogue, and users with a taste for two genres each."""

import random
from datetime import timedelta
from itertools import product

from django.utils import timezone

from recommender.movies.operations import bulk, catalogue

USER_COUNT = 400
TITLE_WORDS = {
    "Sci-Fi": ("Orbital Quantum Frozen Hollow Second", "Signal Colony Drift Engine Horizon Relay"),
    "Western": ("Dusty Lawless Copper Lonesome Dry", "Trail Canyon Saddle Bounty Creek Posse"),
    "Romance": ("Late Summer Borrowed Unsent Quiet", "Letters Waltz Promise Balcony Postcard Vows"),
    "Horror": ("Crawling Pale Buried Whispering Rotten", "Cellar Doll Marsh Attic Séance Lullaby"),
    "Comedy": (
        "Accidental Spare Wobbly Substitute Soggy",
        "Uncle Picnic Mayor Llama Reunion Alibi",
    ),
    "Crime": ("Marked Crooked Unpaid Silent Velvet", "Ledger Witness Vault Getaway Precinct Fence"),
}


def create() -> None:
    chance = random.Random(1)
    titles = [
        (f"The {adjective} {noun}", genre)
        for genre, (adjectives, nouns) in TITLE_WORDS.items()
        for adjective, noun in product(adjectives.split(), nouns.split())
    ]
    chance.shuffle(titles)
    movies = {
        f"film-{number:03}": {"title": title, "genres": genre, "year": chance.randint(1960, 2025)}
        for number, (title, genre) in enumerate(titles, start=1)
    }
    catalogue.describe(movies)

    rows, now = [], timezone.now()
    for number in range(1, USER_COUNT + 1):
        tastes = chance.sample(list(TITLE_WORDS), 2)
        appetite = chance.uniform(0.3, 1.0)
        for rank, (movie, details) in enumerate(movies.items()):
            is_to_taste = details["genres"] in tastes
            if chance.random() < appetite * (0.9 if is_to_taste else 0.15) / (1 + rank / 60):
                rating = chance.choice((3, 4, 4, 5, 5) if is_to_taste else (1, 2, 3, 4))
                time = now - timedelta(days=chance.uniform(1, 700))
                rows.append(
                    {
                        "user": f"demo-{number:03}",
                        "movie": movie,
                        "rating": rating,
                        "timestamp": time,
                    }
                )
    bulk.store_rows(rows, scale=5)
