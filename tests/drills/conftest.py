import csv
import io
import random
from collections import defaultdict
from contextlib import ExitStack, contextmanager

import pytest

from tests.drills.servers import Postgres, Redis
from tests.movies.engine.test_user_knn import brute_force
from tests.real_site import RealSite, wait_for
from tests.steady_writer import SteadyWriter

USERS, MOVIES = 3_000, 300
UPLOAD = """
from django.core.files.uploadedfile import SimpleUploadedFile
from recommender.movies.tasks import import_likes
print(import_likes.enqueue(upload=SimpleUploadedFile("likes.csv", open("{}", "rb").read())).pk)
"""
REBUILD = "from recsite.core.snapshots.rebuilds import full_build as f"
REBUILD += "; print(f.enqueue(domain='movies').pk)"


class Drill:
    """A running site with some likes, and what every drill does to it."""

    def __init__(self, site, postgres=None, redis=None):
        self.site, self.postgres, self.redis = site, postgres, redis

    def likes_file(self, prefix, users, likes_each=12):
        chance = random.Random(prefix)
        path = self.site.folder / f"{prefix}.csv"
        rows = (
            f"{prefix}{user},m{movie}\n"
            for user in range(users)
            for movie in chance.sample(range(MOVIES), likes_each)
        )
        path.write_text("user,movie\n" + "".join(rows))
        return path

    def shell(self, code):
        return self.site.run("shell", "-v0", "-c", code).stdout.strip()

    def upload(self, path):
        return self.shell(UPLOAD.format(path))

    def request_rebuild(self):
        return self.shell(REBUILD)

    def wait_for_job(self, job):
        def is_done():
            return (
                self.site.is_ready()
                and self.site.api("GET", f"jobs/{job}").json().get("state") == "done"
            )

        wait_for(is_done, seconds=300, pause=0.5)

    def snapshots(self):
        """Newest first."""
        found = (self.site.data / "snapshots").glob("movies-*")
        return sorted(found, key=lambda path: -path.stat().st_mtime)

    @contextmanager
    def under_load(self, tolerated=(), through=None):
        """Steady writes and reads. Afterwards the site has recovered unaided, and lost nothing."""

        def some_like(chance):
            return f"users/u{chance.randrange(USERS)}/likes/m{chance.randrange(MOVIES)}"

        with SteadyWriter(through or self.site, 40, some_like, threads=2) as writer:
            writer.wait_for_answers()
            yield writer
            writer.wait_for_answers()
        assert writer.wrong == []
        assert {"connection" if isinstance(each, str) else each for each in writer.failures} <= set(
            tolerated
        )
        self.check_against_database(writer.acknowledged)

    def check_against_database(self, acknowledged=()):
        likes = defaultdict(set)
        for row in csv.DictReader(io.StringIO(self.site.run("export", "likes").stdout)):
            likes[row["user"]].add(row["movie"])
        for route in acknowledged:
            _, user, _, movie = route.split("/")
            assert movie in likes[user], f"{route} was lost"
        wait_for(self.site.is_ready)
        changed = [route.split("/")[1] for route in list(acknowledged)[-5:]]
        for user in random.Random(0).sample(sorted(likes), 15) + changed:
            answer = self.site.api("GET", f"users/{user}/similar", limit=5).json()["results"]
            assert [tuple(each.values()) for each in answer] == brute_force(
                likes, user, 5, "overlap"
            )


@pytest.fixture(params=["sqlite", "postgres"])
def unstarted(request, tmp_path):
    with ExitStack() as stack:
        servers = []
        if request.param == "postgres":
            servers = [stack.enter_context(Postgres()), stack.enter_context(Redis())]
        site = stack.enter_context(RealSite(tmp_path / "site", *(each.url for each in servers)))
        yield Drill(site, *servers)


def start(drill):
    drill.site.run("import_likes", drill.likes_file("u", USERS))
    drill.site.serve("--workers", 2)
    return drill


@pytest.fixture
def drill(unstarted):
    return start(unstarted)
