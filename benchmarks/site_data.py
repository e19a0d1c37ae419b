"""A site of generated likes with times, which is kept in the work folder for later runs.

python -m benchmarks.site_data USERS...    makes or upgrades the sites ahead of a run
"""

import os
import sys
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlsplit

import numpy as np
import psycopg
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.harness import generated_likes, work_folder
from tests.drills.servers import PgBouncer
from tests.real_site import RealSite, wait_for

MOVIES = 60_000
DAY = 86_400
LAST_TIME = 1_767_225_600  # the start of 2026
ROWS_PER_BATCH = 5_000_000
COUNT_JOBS = "print(Job.objects.filter(finished=None).count())"


def dated_likes(users):
    """Batches of users, movies and seconds. Each user was active for up to a year in five."""
    with np.load(generated_likes(users, ".npz")) as likes:
        likers, movies = likes["user"], likes["movie"]
    chance = np.random.default_rng(0)
    last_seen = LAST_TIME - chance.integers(0, 4 * 365 * DAY, users)
    stay = chance.integers(DAY, 365 * DAY, users)
    for start in range(0, len(likers), ROWS_PER_BATCH):
        some = likers[start : start + ROWS_PER_BATCH]
        times = last_seen[some] - chance.integers(0, stay[some])
        yield some, movies[start : start + ROWS_PER_BATCH], times


def write_csv(path, tables, header=True):
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    with path.open("wb") as file:
        for number, table in enumerate(tables):
            if header and number == 0:
                file.write(",".join(table.column_names).encode() + b"\n")
            pyarrow.csv.write_csv(table, file, options)


def likes_file(users):
    """A CSV file with ids like `u7` and `m7`, and Unix times."""

    def ids(letter, numbers):
        return pc.binary_join_element_wise(letter, pa.array(numbers).cast(pa.string()), "")

    path = work_folder() / f"dated-likes-{users}.csv"
    if not path.exists():
        tables = (
            pa.table({"user": ids("u", likers), "movie": ids("m", movies), "timestamp": times})
            for likers, movies, times in dated_likes(users)
        )
        write_csv(path.with_suffix(".draft"), tables)
        path.with_suffix(".draft").rename(path)
    return path


@contextmanager
def kept_site(users, pooled=False):
    """On Postgres if DATABASE_URL names a server, and then through PgBouncer if `pooled`."""
    server, name = os.environ.get("DATABASE_URL"), f"recsite_likes_{users}"
    folder = work_folder() / f"site-{users}-{'postgres' if server else 'sqlite'}"
    with ExitStack() as stack:
        site = stack.enter_context(RealSite(folder, broker=os.environ.get("CELERY_BROKER_URL")))
        if server:
            with (
                psycopg.connect(server, autocommit=True) as link,
                suppress(psycopg.errors.DuplicateDatabase),
            ):
                link.execute(f"CREATE DATABASE {name}")
            url = stack.enter_context(PgBouncer(server)).url if pooled else server
            site.env["DATABASE_URL"] = urlsplit(url)._replace(path=name).geturl()
            stack.callback(site.stop)
        if not (folder / "imported").exists():
            site.run("import_likes", likes_file(users), "--no-rebuild")
            (folder / "imported").touch()
        # This builds the snapshot if there is none that today's code can open.
        site.run("similar_users", "u0")
        yield site


def wait_until_idle(site):
    """An earlier run may have left changes to compact."""
    wait_for(lambda: site.run("shell", "-v0", "-c", COUNT_JOBS).stdout == "0\n", 3_600, pause=2)


if __name__ == "__main__":
    for size in sys.argv[1:]:
        with kept_site(int(size)) as kept:
            wait_until_idle(kept.serve())
