"""The demo's generated catalogue."""

import random
from functools import cache
from itertools import product
from typing import NamedTuple

# For each genre: the first and the second words of its titles, and its themes.
GENRES = {
    "Sci-Fi": (
        "Orbital Quantum Frozen Hollow Second",
        "Signal Colony Drift Engine Horizon Relay",
        ("space", "robots", "time travel"),
    ),
    "Western": (
        "Dusty Lawless Copper Lonesome Dry",
        "Trail Canyon Saddle Bounty Creek Posse",
        ("outlaws", "railway", "gold rush"),
    ),
    "Romance": (
        "Late Summer Borrowed Unsent Quiet",
        "Letters Waltz Promise Balcony Postcard Vows",
        ("first love", "wedding", "seaside"),
    ),
    "Horror": (
        "Crawling Pale Buried Whispering Rotten",
        "Cellar Doll Marsh Attic Séance Lullaby",
        ("ghosts", "monsters", "folklore"),
    ),
    "Comedy": (
        "Accidental Spare Wobbly Substitute Soggy",
        "Uncle Picnic Mayor Llama Reunion Alibi",
        ("road trip", "family", "workplace"),
    ),
    "Crime": (
        "Marked Crooked Unpaid Silent Velvet",
        "Ledger Witness Vault Getaway Precinct Fence",
        ("heist", "detective", "courtroom"),
    ),
}
REGIONS = ("region:de", "region:gb", "region:us")
SEQUELS = 20
# The share of films that came out within the last two years.
RECENT_SHARE = 0.3
# The films of the last two weeks, which many are watching now.
JUST_OUT = range(SEQUELS, SEQUELS + 18)


class Film(NamedTuple):
    title: str
    genre: str
    theme: str
    tags: list[str]
    days_old: int
    appeal: float  # from 0 to 1
    follows: str = ""  # the id of the film to which it is the sequel


@cache
def films() -> dict[str, Film]:
    chance, made = random.Random(1), []
    titles = [
        (f"The {adjective} {noun}", genre)
        for genre, (adjectives, nouns, _) in GENRES.items()
        for adjective, noun in product(adjectives.split(), nouns.split())
    ]
    chance.shuffle(titles)
    for rank, (title, genre) in enumerate(titles):
        theme = chance.choice(GENRES[genre][2])
        is_recent = rank >= SEQUELS and chance.random() < RECENT_SHARE
        days_old = chance.randint(15, 730) if is_recent else chance.randint(900, 15_000)
        days_old = chance.randint(1, 14) if rank in JUST_OUT else days_old
        tags = [theme, *sorted(chance.sample(REGIONS, chance.randint(2, 3)))]
        made.append(Film(title, genre, theme, tags, days_old, 1 / (1 + rank / 60)))
    for rank, first in enumerate(made[:SEQUELS]):
        first.tags.append(f"series:{first.title}")
        title, days_old = f"{first.title} 2", chance.randint(3, 850)
        made.append(first._replace(title=title, days_old=days_old, appeal=0.3, follows=_id(rank)))
    return {_id(rank): film for rank, film in enumerate(made)}


def _id(rank: int) -> str:
    return f"film-{rank + 1:03}"
