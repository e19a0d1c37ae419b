"""`import_likes` beside the database's own loader, which gets the same rows as ready integers.

python -m benchmarks.site_import [USERS...]
"""

import os
import subprocess
import sys
import time

import numpy as np
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import generated_likes, seconds, show, temporary_site


def write_integers(users, columns, path):
    likes = np.load(generated_likes(users, ".npz"))
    values = {"user_id": likes["user"], "movie_id": likes["movie"]}
    count = len(values["user_id"])
    values |= {"time": np.full(count, time.time_ns() // 1000), "kind": np.ones(count, np.int8)}
    table = pa.table({name: values[name] for name in columns})
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(include_header=False))
    return count


def native_load(users):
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


def main(*sizes):
    show("Users", "Likes", "Native loader", "import_likes", "Ratio", "Memory")
    for users in sizes or (125_000, 1_250_000):
        count, native = native_load(users)
        with temporary_site() as site:
            site.run("migrate")
            path = generated_likes(users, ".csv")
            ours, memory = measured(site, "import_likes", path, "--no-rebuild")
        times = f"{native:.1f} s", f"{ours:.1f} s", f"{ours / native:.2f}"
        show(f"{users:,}", f"{count:,}", *times, f"{memory:.1f} GB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
