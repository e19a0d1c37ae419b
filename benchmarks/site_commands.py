"""The commands that go through every like, beside the database's own loader and CSV dump.

python -m benchmarks.site_commands [USERS...] [--only PART...]

It runs on Postgres if DATABASE_URL names a server.
"""

import argparse
import os
import statistics
import subprocess
import time

import numpy as np
import pyarrow as pa

from benchmarks.harness import seconds, show, temporary_site
from benchmarks.site_data import dated_likes, kept_site, likes_file, write_csv
from tests.real_site import wait_for

COLUMNS = ("user_id", "movie_id", "time", "kind")


def timed(site, command):
    """A command's seconds, and its peak memory in GB. What it prints is thrown away."""
    os.sync()
    timer = ["/usr/bin/time", "-f", "%M", "-o", site.folder / "memory"]
    start = time.perf_counter()
    done = subprocess.run(
        [*timer, *command], env=site.env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    assert done.returncode == 0, done.stderr
    return time.perf_counter() - start, int((site.folder / "memory").read_text()) / 1e6


def show_ours(site, arguments, native=None, target=""):
    took, memory = timed(site, [*site.program, *arguments])
    ratio = f"{took / native:.2f}× native, which takes {native:.1f} s" if native else ""
    show(f"`{arguments[0]}`", f"{took:.1f} s, {memory:.1f} GB", ratio, target)


def native_load(users):
    """The database's own loader, which gets the same rows as ready integers in key order."""
    with temporary_site() as site:
        site.run("migrate")
        path, columns = site.folder / "rows.csv", list(COLUMNS)
        if url := site.env.get("DATABASE_URL"):
            copy = rf"\copy movies_opinion ({', '.join(columns)}) FROM '{path}' CSV"
            command = ["psql", "-q", url, "-c", copy]
        else:
            sqlite = ["sqlite3", site.data / "recsite.db"]
            query = "SELECT name FROM pragma_table_info('movies_opinion')"
            columns = subprocess.check_output([*sqlite, query], text=True).split()
            # With no write-ahead log, which is the faster way for one large transaction.
            journal = "PRAGMA journal_mode = DELETE"
            command = [*sqlite, journal, f".import --csv {path} movies_opinion"]
        tables = (
            pa.table([likers, movies, times * 10**6, np.ones_like(movies)], COLUMNS).select(columns)
            for likers, movies, times in dated_likes(users)
        )
        write_csv(path, tables, header=False)
        return timed(site, command)[0]


def native_dump(site):
    """The likes' table as it is stored: keys and microseconds, with no ids to look up."""
    if url := site.env.get("DATABASE_URL"):
        command = ["psql", "-q", url, "-c", r"\copy movies_opinion TO STDOUT CSV"]
    else:
        command = ["sqlite3", "-csv", site.data / "recsite.db", "SELECT * FROM movies_opinion"]
    return timed(site, command)[0]


def measure_import(site, users):
    native = native_load(users)
    with temporary_site() as empty:
        empty.run("migrate")
        show_ours(empty, ["import_likes", likes_file(users), "--no-rebuild"], native)


def measure_rebuild(site, users):
    show_ours(site, ["rebuild", "movies"])
    size = max(path.stat().st_size for path in (site.data / "snapshots").iterdir()) / 1e9
    show("Its snapshot", f"{size:.2f} GB", "", "")


def measure_restart(site, users):
    site.serve().stop()
    checks, restarts = [], []
    for _ in range(3):
        checks.append(seconds(lambda: site.run("check")))
        restarts.append(seconds(lambda: wait_for(site.serve(ready=False).is_ready, pause=0.02)))
        site.stop()
    check, restart = statistics.median(checks), statistics.median(restarts)
    show(
        "Restart to ready",
        f"{restart:.2f} s",
        f"{restart / check:.1f}× `check` ({check:.2f} s)",
        "",
    )


def measure_export(site, users):
    # The first dump brings the table into memory for both.
    native_dump(site)
    show_ours(site, ["export", "likes"], native_dump(site), "At most 2×")


def measure_backup(site, users):
    with temporary_site() as empty:
        show_ours(site, ["backup", empty.folder / "site.zip"], native_dump(site))
        show_ours(empty, ["restore", empty.folder / "site.zip"])


PARTS = {
    "import": measure_import,
    "rebuild": measure_rebuild,
    "restart": measure_restart,
    "export": measure_export,
    "backup": measure_backup,
}


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("users", type=int, nargs="*", default=[125_000, 1_250_000])
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    for users in options.users:
        show(f"{users:,} users", "Measured", "Ratio", "Target")
        with kept_site(users) as site:
            for part in options.only:
                PARTS[part](site, users)


if __name__ == "__main__":
    main()
