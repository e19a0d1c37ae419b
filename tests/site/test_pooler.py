"""A site behind PgBouncer in transaction mode, as hosted Postgres is."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.drills.servers import PgBouncer, Postgres
from tests.real_site import RealSite
from tests.steady_writer import SteadyWriter

pytestmark = pytest.mark.slow

# Each transaction meets another session, wiped of whatever the last one left.
FORGETFUL = {
    "default_pool_size": 4,
    "server_round_robin": 1,
    "server_reset_query_always": 1,
    "server_reset_query": "CLOSE ALL; RESET ALL; DISCARD TEMP; SELECT pg_advisory_unlock_all()",
}


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def pooled(postgres, tmp_path):
    with PgBouncer(postgres.url, **FORGETFUL) as pooler, RealSite(tmp_path, pooler.url) as site:
        yield site


def table(site, name):
    return list(csv.reader(io.StringIO(site.run("export", name).stdout)))[1:]


def test_a_site_imports_serves_backs_up_and_restores(pooled, postgres, write):
    # Two hosts that start together take turns to make the tables.
    with ThreadPoolExecutor() as pool:
        keys = list(pool.map(lambda name: pooled.run("create_key", name, "--scope", "write"), "ab"))
    pooled.key = keys[0].stdout.strip()

    # The second file meets stored rows, so it goes through a temporary table.
    for movies in (range(20), range(10, 30)):
        rows = "".join(f"u{user},m{movie}\n" for user in range(30) for movie in movies)
        pooled.run("import_likes", write("user,movie\n" + rows), "--no-rebuild")
    assert len(table(pooled, "likes")) == 900

    pooled.serve("--workers", 2)
    backup = pooled.folder / "site.zip"
    with SteadyWriter(pooled, per_second=40) as writer:
        writer.wait_for_answers()
        # Each of these rolls a transaction back.
        assert {pooled.api("DELETE", "users/nobody").status_code for _ in range(5)} == {404}
        pooled.run("backup", backup)
        writer.wait_for_answers()
    assert (writer.failures, writer.wrong) == ([], [])

    assert pooled.api("DELETE", "users/u0").ok
    pooled.run("restore", backup, "--overwrite")
    assert pooled.api("GET", "users/u0/similar").json()["results"][0]["score"] == 30
    assert "Traceback" not in pooled.log
    # A new session, since the pooler may still hold one from before the default was set.
    database = pooled.env["DATABASE_URL"].rpartition("/")[2]
    with psycopg.connect(postgres.url, dbname=database) as session:
        assert session.execute("SHOW lock_timeout").fetchone() == ("30s",)
