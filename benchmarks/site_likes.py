"""`GET …/similar` under load: against the floor, and during writes and a full build.

python -m benchmarks.site_likes [USERS...] [--pooled] [--only reads|build]

It runs on Postgres if DATABASE_URL names a server. The site is kept for the next run.
"""

import argparse
import random
import statistics
import threading
import time
from collections import defaultdict

import numpy as np

from benchmarks.harness import FLOOR, Load, floor_server, generated_likes, show, wrk
from benchmarks.site_data import MOVIES, kept_site, wait_until_idle
from tests.steady_writer import SteadyWriter

ROUNDS, SAMPLE_SECONDS = 3, 3
WRITES_PER_SECOND = 100
LONGEST_BUILD_SECONDS = 1_800
AFTERWARDS, AFTERWARDS_SAMPLES = "Over, and workers change to its snapshot", 4
REQUEST_BUILD = (
    "from recsite.core.snapshots.rebuilds import full_build as job;"
    " print(job.enqueue(domain='movies').pk)"
)


def paths_for(users, query=""):
    return [f"/api/v1/users/u{user}/similar{query}" for user in users]


def sample(site, paths):
    return wrk(site.url, paths, site.key, SAMPLE_SECONDS)


def together(loads):
    """The mean rate, the median p50, the worst p99, and all errors."""
    rates, p50s, p99s, errors = zip(*loads, strict=True)
    return Load(statistics.mean(rates), statistics.median(p50s), max(p99s), sum(errors))


def measure_reads(site, users, anybody):
    """The host's speed drifts, so the floors and the site take turns."""
    likes = np.bincount(np.load(generated_likes(users, ".npz"))["user"])
    asked = {
        "Similar": paths_for(anybody),
        "Similar, the 1% with most likes": paths_for(np.argsort(likes)[-users // 100 :]),
        "Similar, cosine top 10": paths_for(anybody, "?limit=10&metric=cosine"),
    }
    loads = defaultdict(list)
    with floor_server(site) as usual, floor_server(site, "own") as own:
        for _ in range(ROUNDS):
            for name, url in (("Floor", usual), ("Floor, with the API's own middleware", own)):
                loads[name].append(wrk(url, [FLOOR], duration=SAMPLE_SECONDS))
            for name, paths in asked.items():
                loads[name].append(sample(site, paths))
    floor, light_floor = (together(each).rate for each in list(loads.values())[:2])
    for name, load in zip(loads, map(together, loads.values()), strict=True):
        shares = f"{load.rate / floor:.2f} of the floor, {load.rate / light_floor:.2f} of the other"
        show(name, load, shares if name in asked else "", "0.75 of the floor" * (name == "Similar"))


class Build(threading.Thread):
    """A full build by the site's worker, timed from the request until it is done."""

    def __init__(self, site):
        super().__init__(daemon=True)
        self.site, self.step, self.seconds = site, "", None
        self.route = "jobs/" + site.run("shell", "-v0", "-c", REQUEST_BUILD).stdout.strip()
        self.began = time.monotonic()
        self.start()

    def run(self):
        while time.monotonic() < self.began + LONGEST_BUILD_SECONDS:
            job = self.site.api("GET", self.route).json()
            assert job["state"] != "failed", job
            if job["state"] == "done":
                self.seconds = time.monotonic() - self.began
                return
            self.step = job["step"]
            time.sleep(0.25)


def measure_build(site, users, paths):
    """Reads never pause, from the request for the build until workers have its snapshot."""

    def some_like(chance):
        return f"users/u{chance.randrange(users)}/likes/m{chance.randrange(MOVIES)}"

    quiet_build = Build(site)
    quiet_build.join()
    # Workers change to the new snapshot meanwhile.
    time.sleep(5)
    quiet = together(sample(site, paths) for _ in range(ROUNDS))

    loads = defaultdict(list)
    with SteadyWriter(site, WRITES_PER_SECOND, some_like, seconds=LONGEST_BUILD_SECONDS) as writer:
        writes_alone = sample(site, paths)
        build = Build(site)
        while build.is_alive():
            loads[build.step or "Starting"].append(sample(site, paths))
        loads[AFTERWARDS] = [sample(site, paths) for _ in range(AFTERWARDS_SAMPLES)]
    busy = together(load for some in loads.values() for load in some)

    def show_share(name, load, target=""):
        show(name, load, f"{load.rate / quiet.rate:.2f} of the quiet rate", target)

    show("Similar, quiet", quiet, "", "")
    show_share("Similar, with writes", writes_alone)
    show_share("Similar, with writes and a build", busy, "0.33, and no error")
    for step, some in loads.items():
        show_share(f"- {step} ({len(some) * SAMPLE_SECONDS} s)", together(some))
    show(
        "The writes",
        f"{writer.rate:.0f}/s, {len(writer.failures)} errors",
        f"{len(writer.wrong)} stale answers of {writer.checked:,} checked",
        "100/s, no error, none stale",
    )
    show(
        "The build",
        f"{build.seconds:.0f} s, against {quiet_build.seconds:.0f} s on a quiet site",
        f"{build.seconds / quiet_build.seconds:.1f}× its quiet time",
        "At most 4×",
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("users", type=int, nargs="*", default=[125_000, 1_250_000])
    parser.add_argument("--pooled", action="store_true", help="through PgBouncer")
    parser.add_argument("--only", choices=["reads", "build"])
    options = parser.parse_args()
    for users in options.users:
        show(f"{users:,} users", "Measured", "Ratio", "Target")
        anybody = random.Random(0).sample(range(users), min(users, 100_000))
        with kept_site(users, options.pooled) as site:
            wait_until_idle(site.serve())
            sample(site, paths_for(anybody))
            if options.only != "build":
                measure_reads(site, users, anybody)
            if options.only != "reads":
                measure_build(site, users, paths_for(anybody))


if __name__ == "__main__":
    main()
