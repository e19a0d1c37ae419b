"""What the code of version 0.1.0 itself writes opens in this version."""

import subprocess
import sys
from functools import partial

import pytest

from tests.real_site import ROOT, RealSite, wait_for

pytestmark = pytest.mark.slow

RELEASE = "e6903e2"
LIKES = "user,movie,opinion,timestamp\nann,1,like,2024-01-01T00:00:00+00:00\n"
CALLS = "user,service,response_time_ms\nberlin,eu,20\n"
MIGRATIONS = "from django.db import connection as c; cursor = c.cursor()"
MIGRATIONS += "; cursor.execute('SELECT * FROM django_migrations'); print(cursor.fetchall())"

TEXT = "Sow tomato seeds indoors in spring, and plant the seedlings out after the last frost."
FEED = f"""<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/"><channel>
<title>Notes</title><item><title>Sowing</title><link>{{0}}/sowing</link>
<content:encoded>{TEXT}</content:encoded></item></channel></rss>"""


@pytest.fixture(scope="module")
def old_program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=folder, check=True)
    return [sys.executable, str(folder / "manage.py")]


def assert_holds_everything(site):
    assert site.run("export", "likes").stdout == LIKES
    assert "berlin,eu," in site.run("export", "measurements").stdout


def test_a_backup_changes_nothing_and_either_version_restores_it(old_program, real_site, tmp_path):
    site, new_program = real_site, real_site.program
    site.program = old_program
    site.run("import_likes", "-", "--no-rebuild", input=LIKES)
    site.run("import_measurements", "-", "--no-rebuild", input=CALLS)
    site.run("backup", tmp_path / "by-old.zip")
    before = site.run("shell", "-v0", "-c", MIGRATIONS).stdout

    site.program = new_program
    site.run("backup", tmp_path / "by-new.zip")
    assert site.run("shell", "-v0", "-c", MIGRATIONS).stdout == before
    with RealSite(tmp_path / "rolled-back") as other:
        other.program = old_program
        load = "from recsite.core.backups.restore import Path, Work, restore"
        load += f"; restore(Path({str(tmp_path / 'by-new.zip')!r}), False, Work())"
        other.run("shell", "-c", load)
        assert_holds_everything(other)

    # Any other command upgrades the data folder.
    assert_holds_everything(site)
    site.run("import_likes", "-", "--no-rebuild", input="user,movie\nbo,2\n")
    assert "--overwrite" in site.run("restore", tmp_path / "by-old.zip", check=False).stderr
    site.run("restore", tmp_path / "by-old.zip", "--overwrite")
    assert_holds_everything(site)


def test_every_kind_of_waiting_job_runs_and_no_logged_write_is_lost(old_program, real_site, web):
    site, new_program = real_site, real_site.program
    site.env["RECSITE_FETCH_ALLOW"] = "127.0.0.1/32"
    web.routes["/feed"] = FEED.format(web.url)
    site.program = old_program
    site.run("import_likes", "-", input="user,movie\nann,1\nann,gone\nbo,twin\n")
    script = (ROOT / "tests/site/jobs_of_0_1_0.py").read_text()
    given = f"FEED = '{web.url}/feed'; TEXT = {TEXT!r}\n"
    waiting = site.run("shell", "-v0", "-c", given + script).stdout.split()

    def outcome(job):
        found = site.api("GET", f"jobs/{job}").json()
        return found["state"] in ("done", "failed") and found

    site.program = new_program
    site.serve("--workers", 1)
    outcomes = [wait_for(partial(outcome, job), seconds=300, pause=0.5) for job in waiting]
    assert len(outcomes) == 13
    assert [each for each in outcomes if each["state"] != "done"] == []

    similar = site.api("GET", "users/ann/similar", limit=5).json()["results"]
    assert similar == [{"user": "logged", "score": 2}, {"user": "bo", "score": 1}]
    likes = [line.split(",")[:2] for line in site.run("export", "likes").stdout.split()[1:]]
    assert {movie for _, movie in likes} == {"1", "2", "3", "imdb-tt0113277"}
    assert ["cy", "3"] in likes
    assert site.api("GET", "movies/3").json()["title"] == "Alien"
    assert "berlin,eu,0.02," in site.run("export", "measurements").stdout
    for blog in ("fetched", "uploaded"):
        assert "Sowing" in site.run("list_posts", blog).stdout
