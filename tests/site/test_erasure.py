from datetime import timedelta
from pathlib import Path

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.utils import timezone

from recommender.movies import tasks
from recsite.core import db
from recsite.core.jobs import schedule
from recsite.core.tasks import delete_local_strays

NAME = "forget-me@example.com"


def traces(folder):
    """The tables and files that hold the name."""
    if not db.is_postgres():
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    files = [*folder.rglob("*.*"), Path(connection.settings_dict["NAME"])]
    tables = connection.introspection.table_names()
    return [table for table in tables if NAME in str(db.fetch(f"SELECT * FROM {table}"))] + [
        path.name for path in files if path.is_file() and NAME.encode() in path.read_bytes()
    ]


def test_within_a_day_nothing_is_left_of_a_deleted_user(
    api, command, run_jobs, settings, monkeypatch
):
    upload = SimpleUploadedFile(f"{NAME}.csv", b"movie\n1\n2\n")
    tasks.import_likes.enqueue(upload=upload, user=NAME)
    run_jobs()
    api("PUT", "users/other/likes/1")
    command("rebuild")
    assert api("DELETE", f"users/{NAME}").status_code == 204
    assert len(traces(settings.DATA_DIR)) >= 4

    deleted = timezone.now()
    for minutes in range(10, 24 * 60, 61):
        monkeypatch.setattr(
            timezone, "now", lambda later=timedelta(minutes=minutes): deleted + later
        )
        schedule.run_due()
        delete_local_strays()
        run_jobs()
    assert traces(settings.DATA_DIR) == []
