"""A site of generated likes: its import, build, restart, and `GET …/similar` under load.

python -m benchmarks.site_likes [USERS...]
"""

import os
import random
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import floor, generated_likes, seconds, show, temporary_site, wrk
from tests.real_site import wait_for
from tests.steady_writer import SteadyWriter

SECONDS_BETWEEN_SAMPLES = 10
SWAP = "Changing to the new snapshot"


def write_integers(users, columns, path):
    likes = np.load(generated_likes(users, ".npz"))
    values = {"user_id": likes["user"], "movie_id": likes["movie"]}
    count = len(values["user_id"])
    values |= {"time": np.full(count, time.time_ns() // 1000), "kind": np.ones(count, np.int8)}
    values["precedence"] = pa.nulls(count, pa.int8())
    table = pa.table({name: values[name] for name in columns})
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(include_header=False))
    return count


def native_load(users):
    """The database's own loader, which gets the same rows as ready integers in key order."""
    with temporary_site() as site:
        site.run("migrate")
        path = site.folder / "rows.csv"
        if url := site.env.get("DATABASE_URL"):
            columns = ["user_id", "movie_id", "time", "kind"]
            copy = rf"\copy movies_opinion ({', '.join(columns)}) FROM '{path}' CSV"
            command = ["psql", "-q", url, "-c", copy]
        else:
            sqlite = ["sqlite3", site.data / "recsite.db"]
            query = "SELECT name FROM pragma_table_info('movies_opinion')"
            columns = subprocess.check_output([*sqlite, query], text=True).split()
            # With no write-ahead log, which is the faster way for one large transaction.
            journal = "PRAGMA journal_mode = DELETE"
            command = [*sqlite, journal, f".import --csv {path} movies_opinion"]
        count = write_integers(users, columns, path)
        os.sync()
        return count, seconds(lambda: subprocess.run(command, check=True, capture_output=True))


def measured(site, *arguments):
    """A command's seconds, and its peak memory in GB."""
    os.sync()
    start = time.perf_counter()
    timer = ["/usr/bin/time", "-f", "%M", "-o", site.folder / "memory"]
    command = [*timer, *site.program, *arguments]
    subprocess.run(command, env=site.env, check=True, capture_output=True)
    return time.perf_counter() - start, int((site.folder / "memory").read_text()) / 1e6


def measure_import(site, users):
    count, native = native_load(users)
    site.run("migrate")
    ours, memory = measured(site, "import_likes", generated_likes(users, ".csv"), "--no-rebuild")
    show(f"Native load of {count:,} likes", f"{native:.1f} s")
    show("Import", f"{ours:.1f} s, {ours / native:.2f}× native, {memory:.1f} GB")


def measure_build(site):
    took, memory = measured(site, "rebuild", "movies")
    size = max(path.stat().st_size for path in (site.data / "snapshots").iterdir()) / 1e9
    show("Full build", f"{took:.0f} s, {memory:.1f} GB; snapshot {size:.2f} GB")


def measure_restart(site):
    site.serve().stop()
    checks, restarts = [], []
    for _ in range(3):
        checks.append(seconds(lambda: site.run("check")))
        restarts.append(seconds(lambda: wait_for(site.serve(ready=False).is_ready, pause=0.02)))
        site.stop()
    check, restart = statistics.median(checks), statistics.median(restarts)
    show("Restart to ready", f"{restart:.2f} s, {restart / check:.1f}× `check` ({check:.2f} s)")


def paths_for(users, query=""):
    return [f"/api/v1/users/u{user}/similar{query}" for user in users]


def measure_reads(site, users):
    likes = np.bincount(np.load(generated_likes(users, ".npz"))["user"])
    anybody = random.Random(0).sample(range(users), 100_000)
    heaviest = np.argsort(likes)[-users // 100 :].tolist()
    lowest = floor(site)
    show("Floor", lowest)
    site.serve()
    wrk(site.url, paths_for(anybody), site.key, duration=2)
    for name, paths in {
        "Similar": paths_for(anybody),
        "Similar, the 1% with most likes": paths_for(heaviest),
        "Similar, cosine top 10": paths_for(anybody, "?limit=10&metric=cosine"),
    }.items():
        load = wrk(site.url, paths, site.key)
        show(name, f"{load}; {load.rate / lowest.rate:.2f}× floor")
    return paths_for(anybody)


@contextmanager
def builds_suspended(site):
    """Builds are the site's processes of low priority."""
    builds = [each for each in map(psutil.Process, site.processes()) if each.nice() > 0]
    for each in builds:
        each.suspend()
    try:
        yield
    finally:
        for each in builds:
            each.resume()


def measure_reads_during_rebuild(site, users, paths):
    """Samples each step of a full build, and then the change to its snapshot.

    The host's speed drifts, so each sample has a quiet one beside it, with the build suspended.
    Between samples only the writes go on, which lets the build finish.
    """
    request = "from recsite.core.snapshots.rebuilds import full_build as f"
    request += "; print(f.enqueue(domain='movies').pk)"
    job = "jobs/" + site.run("shell", "-v0", "-c", request).stdout.strip()

    def step():
        found = site.api("GET", job).json()
        assert found["state"] != "failed", found
        return SWAP if found["state"] == "done" else found["step"]

    def some_like(chance):
        return f"users/u{chance.randrange(users)}/likes/m{chance.randrange(60_000)}"

    samples, writers = defaultdict(list), []
    current = wait_for(step)
    while current != SWAP:
        with builds_suspended(site):
            quiet = wrk(site.url, paths, site.key, duration=3)
        with SteadyWriter(site, per_second=100, other_write=some_like) as writer:
            samples[current].append((wrk(site.url, paths, site.key), quiet))
            sampled, next_sample = current, time.monotonic() + SECONDS_BETWEEN_SAMPLES
            while (current := step()) == sampled and time.monotonic() < next_sample:
                time.sleep(0.1)
            if current == SWAP:
                samples[SWAP].append((wrk(site.url, paths, site.key, duration=10), quiet))
        writers.append(writer)

    for name, pairs in samples.items():
        rate, quiet_rate = (statistics.mean(pair[n].rate for pair in pairs) for n in (0, 1))
        show(
            f"Similar, with writes: {name} ({len(pairs)} samples)",
            f"{rate:,.0f}/s, p99 {max(load.p99_ms for load, _ in pairs):.0f} ms;"
            f" {rate / quiet_rate:.2f}× the quiet rate",
        )
    errors = sum(load.errors for pairs in samples.values() for load, _ in pairs)
    show(
        "The writes",
        f"{statistics.mean(each.rate for each in writers):.0f}/s;"
        f" {errors + sum(len(each.failures) for each in writers)} errors;"
        f" {sum(len(each.wrong) for each in writers)} stale answers"
        f" of {sum(each.checked for each in writers)} checked",
    )


def main(*sizes):
    for users in sizes or (125_000, 1_250_000):
        show(f"{users:,} users", "")
        with temporary_site() as site:
            measure_import(site, users)
            measure_build(site)
            measure_restart(site)
            measure_reads_during_rebuild(site, users, measure_reads(site, users))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
