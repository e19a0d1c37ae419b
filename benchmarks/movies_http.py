"""The recommendation routes under wrk, beside the floor, on a site of generated, dated likes."""

import argparse
import random

from benchmarks.harness import floor, show, work_folder, wrk
from benchmarks.site_data import MOVIES, kept_site, wait_until_idle

TARGET = 0.5
GENRES = ["Action", "Comedy", "Crime", "Drama", "Horror", "Romance", "Sci-Fi", "Western"]


def write_catalogue(path):
    chance = random.Random(0)
    rows = (
        f"m{movie},Generated Film Number {movie},{chance.randint(1930, 2025)},"
        f"{'|'.join(chance.sample(GENRES, 2))}\n"
        for movie in range(MOVIES)
    )
    path.write_text("movie,title,year,genres\n" + "".join(rows))
    return path


def measure(site, users):
    asked = random.sample(range(users), min(users, 100_000))
    plain = [f"/api/v1/users/u{user}/recommendations" for user in asked]
    cases = {
        "A user's top 10": plain,
        "Of one genre, since 2000": [f"{path}?genre=Western&year_from=2000" for path in plain],
        "Similar movies": [f"/api/v1/movies/m{movie}/similar" for movie in range(MOVIES)],
    }
    lowest = floor(site)
    show("Floor", lowest)
    wait_until_idle(site.serve())
    wrk(site.url, plain, site.key, duration=2)
    for name, paths in cases.items():
        load = wrk(site.url, paths, site.key)
        show(name, f"{load}; {load.rate / lowest.rate:.2f}× floor", f"target {TARGET}×")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=1_250_000)
    options = parser.parse_args()
    with kept_site(options.users) as site:
        site.run("import_movies", write_catalogue(work_folder() / "movies.csv"))
        measure(site, options.users)


if __name__ == "__main__":
    main()
