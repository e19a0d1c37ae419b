"""Each fault strikes under steady reads and writes. See `Drill.under_load` for what is checked."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import psycopg
import pytest

from tests.drills.conftest import start
from tests.drills.servers import is_listening
from tests.real_site import is_running, wait_for

pytestmark = pytest.mark.drill
quick = pytest.mark.slow

UNAVAILABLE = (503, "2")
SLOW_WRITE = """
import time
from recsite.core.snapshots import changes
from recommender.movies.operations import opinions
with changes.writing("movies"):
    opinions.put("late", "m1", opinions.Kind.LIKE)
    time.sleep(2)
"""


def web_processes(site):
    """Those that listen on the site's port, and start no others."""
    tree = site.processes()
    listening = {
        each.pid
        for each in psutil.net_connections()
        if each.status == psutil.CONN_LISTEN and each.laddr.port == site.port
    }
    return listening & tree.keys() - set(tree.values())


def process_of(site, job):
    for pid in site.processes():
        with suppress(psutil.Error):
            if job in (process := psutil.Process(pid)).cmdline():
                return process
    return None


def kill(*processes):
    for pid in processes:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


@quick
def test_a_web_worker_and_then_all_of_serve_are_killed(drill):
    site = drill.site
    with drill.under_load(tolerated=["connection"]) as writer:
        web = web_processes(site)
        kill(max(web))
        wait_for(lambda: len(web_processes(site) - web) == 1)
        writer.wait_for_answers()

        everything = site.processes()
        site.server.kill()
        wait_for(lambda: not any(map(is_running, everything)), seconds=5)
        assert not is_listening(site.port)
        site.serve("--workers", 2)


def test_a_celery_worker_is_killed_in_a_build(drill):
    with drill.under_load():
        job = drill.request_rebuild()
        wait_for(lambda: process_of(drill.site, job)).kill()
        drill.wait_for_job(job)
    assert drill.shell(f"print(Job.objects.get(pk='{job}').attempt)") == "2"


@pytest.mark.parametrize("victim", ["worker", "serve"])
def test_an_import_is_killed_halfway(drill, victim):
    site = drill.site
    with drill.under_load(tolerated=["connection"] * (victim == "serve")):
        job = drill.upload(drill.likes_file("new", 10_000, likes_each=50))
        wait_for(lambda: site.api("GET", "users/new0").ok, pause=0.01)
        if victim == "worker":
            importer = process_of(site, job)
            kill(importer.ppid(), importer.pid)
        else:
            kill(site.server.pid, *site.processes())
            site.server.wait()
            wait_for(lambda: not is_listening(site.port), seconds=5)
            site.serve("--workers", 2)
        drill.wait_for_job(job)
    report = site.api("GET", f"jobs/{job}").json()["report"]
    assert drill.shell(f"print(Job.objects.get(pk='{job}').attempt)") == "2"
    assert (report["stored"], report["unchanged"]) == (500_000, 0)


@pytest.mark.parametrize("unstarted", ["postgres"], indirect=True)
def test_the_broker_goes_down_and_comes_back_empty(drill):
    with drill.under_load() as writer:
        drill.redis.stop()
        job = drill.request_rebuild()
        writer.wait_for_answers()
        drill.redis.start()
        drill.wait_for_job(job)


@quick
@pytest.mark.parametrize("unstarted", ["postgres"], indirect=True)
def test_the_database_crashes_and_restarts(drill):
    with drill.under_load(tolerated=[UNAVAILABLE]) as writer:
        drill.postgres.stop()
        wait_for(lambda: len(writer.failures) > 10)
        assert not drill.site.is_ready()
        drill.postgres.start()
        drill.wait_for_job(drill.request_rebuild())


def test_snapshots_are_corrupted_truncated_and_deleted(drill):
    def overwrite(path):
        with path.open("r+b") as file:
            file.write(bytes(path.stat().st_size // 2))

    # A worker that is reading a file as it is cut short dies, and is replaced.
    with drill.under_load(tolerated=[UNAVAILABLE, "connection"]) as writer:
        drill.site.run("rebuild", "movies")
        for damage, how_many in (
            (overwrite, 1),
            (lambda path: os.truncate(path, 99), 2),
            (os.unlink, 2),
        ):
            writer.wait_for_answers()
            before = drill.snapshots()
            for path in before[:how_many]:
                damage(path)
            wait_for(lambda before=before: set(drill.snapshots()) - set(before))
            if how_many == 1:
                assert UNAVAILABLE not in writer.failures


@pytest.fixture
def small_disk(unstarted, tmp_path_factory):
    """Puts the data folder, and Postgres's tables, on a disk of 96 MB."""
    folder = (
        unstarted.postgres.folder / "disk"
        if unstarted.postgres
        else tmp_path_factory.mktemp("disk")
    )
    folder.mkdir(exist_ok=True)
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", folder]).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    site = unstarted.site
    site.data = folder / "data"
    site.env["RECSITE_DATA_DIR"] = str(site.data)
    if unstarted.postgres:
        (folder / "tables").mkdir()
        shutil.chown(folder / "tables", "postgres")
        name = site.env["DATABASE_URL"].rpartition("/")[2]
        with psycopg.connect(unstarted.postgres.url, autocommit=True) as link:
            link.execute(f"CREATE TABLESPACE small LOCATION '{folder}/tables'")
            link.execute(f"ALTER DATABASE {name} SET TABLESPACE small")
    yield folder
    site.stop()
    site.drop_database()
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_the_disk_fills_up(unstarted, small_disk):
    drill, disk_full = start(unstarted), (507, None)
    site, batch = drill.site, [{"user": f"x{n}", "movie": f"y{n}"} for n in range(10_000)]
    with drill.under_load(tolerated=[disk_full, UNAVAILABLE]):
        before = drill.snapshots()
        with suppress(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
            while True:
                filler.write(bytes(1 << 20))
        refused = site.api("POST", "likes", batch)
        assert (refused.status_code, "disk is full" in refused.text) == (507, True)
        assert site.api("GET", "users/u1/similar").ok
        failed = site.run("rebuild", "movies", check=False).stderr
        assert "full" in failed or "No space" in failed
        assert "Traceback" not in failed
        assert drill.snapshots() == before
        time.sleep(6)
        (small_disk / "filler").unlink()
        assert site.api("GET", "users/x0").status_code == 404
        drill.wait_for_job(drill.request_rebuild())


@quick
def test_two_rebuilds_a_late_commit_and_an_import_all_at_once(drill):
    site = drill.site
    with drill.under_load():
        commands = [
            site.start("rebuild", "movies"),
            site.start("rebuild", "movies"),
            site.start("shell", "-v0", "-c", SLOW_WRITE),
            site.start("import_likes", drill.likes_file("new", 5_000)),
        ]
        assert [command.wait(120) for command in commands] == [0] * 4
        for user in ("late", "new4999"):
            assert site.api("GET", f"users/{user}/similar").json()["results"]
