import fcntl
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.db import NotSupportedError, connection

from recsite.core import limits, tasks
from recsite.core.db.sqlite import base
from recsite.core.models import ImportedFile
from recsite.core.progress import Progress
from recsite.core.storage import data_folder, locks

pytestmark = pytest.mark.skipif(connection.vendor != "sqlite", reason="needs SQLite")


def is_on_disk(text):
    path = connection.settings_dict["NAME"]
    return any(text in Path(f"{path}{end}").read_bytes() for end in ("", "-wal"))


def test_a_sqlite_without_returning_is_refused_by_name(monkeypatch):
    monkeypatch.setattr(connection, "get_database_version", lambda: (3, 34, 1))
    with pytest.raises(NotSupportedError, match=r"SQLite 3\.35 or later is required"):
        connection.check_database_version_supported()


def test_a_deleted_row_leaves_sqlites_files_at_the_next_clean_up(site):
    ImportedFile.objects.create(digest="forget-me").delete()
    assert is_on_disk(b"forget-me")
    tasks.clean_up.function(Progress())
    assert not is_on_disk(b"forget-me")


def test_the_clean_up_gives_way_to_a_backup(site, monkeypatch):
    monkeypatch.setattr(base, "LONGEST_YIELD_SECONDS", 0.01)
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as reader:
        reader.executescript("BEGIN; SELECT * FROM core_counter")
        ImportedFile.objects.create(digest="still-read").delete()
        tasks.clean_up.function(Progress())
        assert is_on_disk(b"still-read")


def test_a_process_stuck_while_connecting_costs_the_others_a_clear_error(api, monkeypatch):
    monkeypatch.setattr(limits, "LOCK_WAIT_SECONDS", 0.05)
    connection.close()
    with locks.file_lock("connect"):
        response = api("GET", "users")
    assert response.status_code == 503
    assert "another process holds locks/connect" in response.json()["detail"]
    assert api("GET", "users").status_code == 200


def test_an_import_stuck_between_its_transactions_stops_no_writer(api, monkeypatch):
    monkeypatch.setattr(base, "LONGEST_YIELD_SECONDS", 0.01)
    with (data_folder.folder("locks") / base.WAITING).open("a") as stuck:
        fcntl.flock(stuck, fcntl.LOCK_EX)
        assert api("PUT", "users/ann/likes/1").status_code == 204
