"""What the code of version 0.1.0 itself writes opens in this version."""

import subprocess
import sys

import pytest

from tests.real_site import ROOT, RealSite

pytestmark = pytest.mark.slow

RELEASE = "e6903e2"
LIKES = "user,movie,opinion,timestamp\nann,1,like,2024-01-01T00:00:00+00:00\n"
CALLS = "user,service,response_time_ms\nberlin,eu,20\n"
MIGRATIONS = "from django.db import connection as c; cursor = c.cursor()"
MIGRATIONS += "; cursor.execute('SELECT * FROM django_migrations'); print(cursor.fetchall())"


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
