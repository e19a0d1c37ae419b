"""A host that has not been upgraded yet, beside one that has."""

import pytest
from django.core.management import CommandError
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from recsite.core.models import Job
from recsite.core.progress import Progress
from recsite.core.snapshots import changes, rebuilds


@pytest.fixture
def record_migration(site):
    recorder = MigrationRecorder(connection)
    yield lambda app: recorder.record_applied(app, "9999_later")
    recorder.migration_qs.filter(name="9999_later").delete()


def refusal(response):
    assert response.status_code == 503
    return response.json()["detail"]


def test_newer_tables_stop_reads_writes_and_commands(api, command, record_migration, tmp_path):
    api("PUT", "users/ann/likes/1")
    command("rebuild", "movies")
    assert api.results("users/ann/similar") == []
    record_migration("movies")
    responses = api("GET", "users/ann/similar"), api("PUT", "users/bo/likes/1")
    for response in (*responses, api.client.get("/readyz")):
        assert "upgraded by a later version" in refusal(response)
    assert api.client.get("/healthz").status_code == 200
    for arguments in (["export", "likes"], ["backup", tmp_path / "site.zip"]):
        with pytest.raises(CommandError, match="Upgrade this host"):
            command(*arguments)


def test_another_projects_migration_is_no_concern_of_ours(api, record_migration):
    record_migration("shop")
    assert api("PUT", "users/bo/likes/1").status_code == 204


def test_an_unknown_kind_of_change_is_never_skipped(tally, client):
    rebuilds.rebuild(tally.name, Progress())
    assert client.get("/readyz").status_code == 200
    with changes.writing(tally.name) as entry:
        entry.record("halved", {"by": 2})
    tally.add()
    for _ in range(2):
        assert "'halved') was logged by a later version" in refusal(client.get("/readyz"))
    rebuilds.rebuild(tally.name, Progress())
    assert client.get("/readyz").status_code == 200


def test_a_later_versions_snapshot_is_not_replaced(tally, client):
    tally.version = 2
    rebuilds.rebuild(tally.name, Progress())
    tally.version = 1
    assert "snapshot was built by a later version" in refusal(client.get("/readyz"))
    assert not Job.objects.filter(finished=None).exists()
