import json
import stat
import threading
import zipfile

import pytest
from django.core.management import CommandError
from django.db import connection

from recommender.movies.constants import Kind
from recommender.movies.models import Movie, Opinion, User
from recommender.movies.operations import opinions
from recsite.core import db, domains
from recsite.core.backups import backup, restore
from recsite.core.progress import Progress
from tests.real_site import RealSite


def everything():
    return {
        model._meta.label: sorted(map(repr, model._base_manager.values_list()))
        for model in backup.lasting_models()
    }


@pytest.fixture
def saved(command, api, tmp_path):
    """A backup of two users who share a movie."""
    for user in ("ann", "bo"):
        api("PUT", f"users/{user}/likes/1")
    command("rebuild", "movies")
    command("backup", tmp_path / "site.zip")
    return tmp_path / "site.zip"


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(manifest)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)


def test_every_row_of_every_app_comes_back(command, api, console, tmp_path):
    for domain in domains.every():
        domain.create_demo(Progress())
    before = everything()
    command("backup", tmp_path / "site.zip")
    assert stat.S_IMODE((tmp_path / "site.zip").stat().st_mode) == 0o600
    api("DELETE", "users/demo-001")
    restore.restore(tmp_path / "site.zip", overwrite=True, progress=Progress())
    assert everything() == before


def test_data_is_overwritten_only_when_asked_and_a_running_site_follows(command, api, saved):
    api("DELETE", "users/bo")
    with pytest.raises(CommandError, match="--overwrite"):
        command("restore", saved)
    assert api.results("users/ann/similar") == []
    command("restore", saved, "--overwrite")
    assert api.results("users/ann/similar") == [{"user": "bo", "score": 1}]
    assert api("PUT", "users/new/likes/2").status_code == 204


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[content.index(b"PAR1", content.index(b"movies.opinion")) + 9] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (flip_a_byte, "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-99]), "damaged"),
        (
            lambda path: rewritten(
                path, lambda manifest: manifest["tables"].update({"movies.user": 3})
            ),
            "damaged",
        ),
        (
            lambda path: rewritten(path, lambda manifest: manifest["tables"].pop("movies.user")),
            "tables",
        ),
        (lambda path: rewritten(path, lambda manifest: manifest.update(format=99)), "later"),
        (
            lambda path: rewritten(
                path, lambda manifest: manifest["migrations"].append(["core", "9999"])
            ),
            "later",
        ),
    ],
)
def test_a_bad_backup_changes_nothing(command, saved, damage, cause):
    damage(saved)
    before = everything()
    with pytest.raises(CommandError, match=cause):
        command("restore", saved, "--overwrite")
    assert everything() == before


def test_a_backup_is_of_one_moment_and_holds_no_writer_up(command, saved):
    def write():
        opinions.put(f"late-{User.objects.count()}", "1", Kind.LIKE)
        connection.close()

    def write_between_tables(progress):
        writer = threading.Thread(target=write)
        writer.start()
        writer.join()

    backup.back_up(saved, Progress(write_between_tables))
    assert User.objects.count() > 5
    command("restore", saved, "--overwrite")
    assert (User.objects.count(), Opinion.objects.count()) == (2, 2)


def test_a_backup_moves_a_site_to_a_new_database(saved, api, command, real_site, tmp_path):
    """When the tests run on Postgres, this goes from Postgres to SQLite and back."""
    api("PUT", "users/ann/likes/gone")
    api("PUT", "users/bo/likes/gone")
    Movie.objects.filter(public_id="gone").delete()
    command("backup", saved)
    with RealSite(tmp_path / "on-sqlite") as first:
        first.run("restore", saved)
        first.run("backup", saved)
    real_site.run("restore", saved)
    # The deleted movie's rows have not been swept, and a new movie must not inherit them.
    real_site.run("import_likes", "-", input="user,movie\ncy,new\ncy,1\n")
    assert real_site.run("similar_users", "ann", "--limit", 9).stdout.split()[1:] == [
        "ann,1,cy,1",
        "ann,2,bo,1",
    ]


@pytest.mark.skipif(connection.vendor != "postgresql", reason="only Postgres has these")
def test_a_restore_has_no_time_limit_and_leaves_statistics(saved):
    limits = []

    def note_limit(progress):
        if progress.done:
            limits.extend(db.fetch("SHOW statement_timeout")[0])

    db.execute("SET statement_timeout = '1min'")
    restore.restore(saved, overwrite=True, progress=Progress(note_limit))
    connection.close()
    assert set(limits) == {"0"}
    assert db.fetch("SELECT reltuples FROM pg_class WHERE relname = 'movies_user'") == [(2,)]


def test_a_backup_of_a_folder_with_no_site_replaces_nothing_and_creates_nothing(real_site, write):
    last = write("the last good backup", "site.zip")
    assert "There is no site in" in real_site.run("backup", last, check=False).stderr
    assert last.read_text() == "the last good backup"
    assert not (real_site.data / "recsite.db").exists()
