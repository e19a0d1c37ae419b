"""A small site and a large one, with all three kinds of data."""

import json
import secrets
import shutil
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.blogs_data import make_posts
from benchmarks.harness import generated_likes, work_folder
from benchmarks.site_data import kept_site
from tests.real_site import RealSite

TAGS, REGIONS, CATEGORY_SIZE = 5_000, 100, 20
WORDS = ["Night", "River", "Last", "Iron", "Summer", "Ghost", "City", "Road", "Blue", "King"]
GENRES = ["Drama", "Comedy", "Crime", "Horror", "Romance", "Western"]


class Size(NamedTuple):
    name: str
    users: int
    callers: int
    services: int
    calls_each: int
    posts: int


SMALL = Size("small", users=1_000, callers=100, services=100, calls_each=30, posts=100)
LARGE = Size("large", users=1_250_000, callers=10_000, services=5_000, calls_each=100, posts=10_000)


def site_of(size):
    """The site is kept between runs. Delete its folder for new data."""
    site = RealSite(work_folder() / f"everywhere-{size.name}")
    if not (site.folder / "posts.jsonl").exists():
        with kept_site(size.users) as with_likes:
            shutil.copytree(with_likes.data, site.data)
        random = np.random.default_rng(secrets.randbits(32))
        _write_movies(site.folder, size, random)
        _write_measurements(site.folder, size, random)
        posts = list(make_posts(size.posts, seed=secrets.randbits(32)))
        # `evaluate blog` needs links between posts.
        for post, other in zip(posts, random.permutation(posts), strict=True):
            post["html"] += f'<p><a href="{other["url"]}">More</a></p>'
        (site.folder / "posts.jsonl").write_text("".join(json.dumps(post) + "\n" for post in posts))
    return site


def imports(size):
    details = ["--users", "callers.csv", "--services", "services.csv"]
    return [
        ["import_movies", "movies.csv"],
        ["import_measurements", "measurements.csv", *details],
        ["import_posts", "big", "posts.jsonl"],
    ]


def _write_movies(folder, size, random):
    liked = np.unique(np.load(generated_likes(size.users, ".npz"))["movie"])
    words = random.choice(WORDS, (len(liked), 2))
    pd.DataFrame(
        {
            "movie": [f"m{movie}" for movie in liked],
            "title": [f"{first} {second} {n}" for n, (first, second) in enumerate(words)],
            "year": random.integers(1950, 2026, len(liked)),
            "genres": random.choice(GENRES, len(liked)),
            "tags": [f"tag{a}|tag{b}" for a, b in random.zipf(1.3, (len(liked), 2)) % TAGS],
        }
    ).to_csv(folder / "movies.csv", index=False)


def _write_measurements(folder, size, random):
    """Callers share regions, and a call takes longer the farther it goes."""
    regions = min(REGIONS, size.callers // 10)
    homes, hosts = (
        random.uniform((-60, -180), (60, 180), (n, 2)) for n in (regions, size.services)
    )
    callers, services = np.arange(size.callers), np.arange(size.services)
    home = callers % regions
    pd.DataFrame(
        {
            "user": [f"c{caller}" for caller in callers],
            "ip": [f"10.{each}.0.{caller // regions % 250}" for caller, each in enumerate(home)],
            "asn": 64512 + home,
            "latitude": homes[home, 0],
            "longitude": homes[home, 1],
        }
    ).to_csv(folder / "callers.csv", index=False)
    pd.DataFrame(
        {
            "service": [f"s{service}" for service in services],
            "url": [f"https://s{service}.example/" for service in services],
            "category": [f"kind{service // CATEGORY_SIZE}" for service in services],
            "latitude": hosts[:, 0],
            "longitude": hosts[:, 1],
        }
    ).to_csv(folder / "services.csv", index=False)

    who = np.repeat(callers, size.calls_each)
    what = random.integers(0, size.services, len(who))
    distance = np.linalg.norm(homes[home[who]] - hosts[what], axis=1) / 500
    typical = random.lognormal(-2, 0.7, size.services)[what] + distance
    calls = pd.DataFrame(
        {
            "user": [f"c{caller}" for caller in who],
            "service": [f"s{service}" for service in what],
            "response_time": (typical * random.lognormal(0, 0.2, len(who))).round(4),
        }
    )
    calls.to_csv(folder / "measurements.csv", index=False)
    calls.sample(20)[["user", "service"]].to_csv(folder / "pairs.csv", index=False)
