"""Hosts that share only Postgres, Redis and S3, behind nginx."""

import pytest

from tests.drills.conftest import USERS, Drill
from tests.drills.servers import S3, Nginx, Postgres, Redis
from tests.real_site import RealSite, wait_for

pytestmark = [pytest.mark.drill, pytest.mark.slow]


def test_replicas_agree_and_outlast_the_storage(tmp_path):
    with (
        Postgres() as postgres,
        Redis() as redis,
        S3() as storage,
        RealSite(tmp_path / "first", postgres.url, redis.url, **storage.site_variables) as first,
        first.another_host(tmp_path / "second") as second,
        first.another_host(tmp_path / "third") as third,
        first.another_host(tmp_path / "worker") as worker,
        first.another_host(tmp_path / "beat") as beat,
    ):
        drill = Drill(first)
        worker.run("import_likes", drill.likes_file("u", USERS))
        for replica in (first, second):
            replica.serve("--only", "web", "--workers", 1)
        worker.serve("--only", "worker", ready=False)
        beat.serve("--only", "beat", ready=False)

        with Nginx(first, second) as nginx, drill.under_load(through=nginx) as writer:
            first.api("PUT", "users/here/likes/rare")
            second.api("PUT", "users/there/likes/rare")
            assert first.api("GET", "users/here/similar").json()["results"][0]["user"] == "there"

            # Uploaded to one host, imported on another, and answered by a third.
            drill.wait_for_job(drill.upload(drill.likes_file("new", 2_500)))
            assert second.api("GET", "users/new2499/similar").json()["results"]
            assert not any(name.startswith("uploads/") for name in storage.files())

            writer.wait_for_answers()
            storage.stop()
            third.serve("--only", "web", "--workers", 1, ready=False)
            wait_for(lambda: "Ctrl-C" in third.log, seconds=120)
            assert not third.is_ready()
            writer.wait_for_answers()
            storage.start()
            wait_for(third.is_ready)
        Drill(third).check_against_database()
