import csv
import io
import json
import os
import shutil
from ipaddress import ip_network
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import hypothesis
import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client

from recsite.core import jobs
from recsite.core.api import keys
from recsite.core.models import Job
from recsite.core.snapshots import live
from recsite.core.storage import data_folder
from tests.real_site import RealSite
from tests.web_server import Web

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def datasets():
    """The folder of real data sets. Samples are in its sibling, `samples`."""
    if not os.environ.get("RECSITE_DATASETS"):
        pytest.skip("needs real data: set RECSITE_DATASETS")
    return Path(os.environ["RECSITE_DATASETS"]).resolve()


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes under a name, and returns the path."""

    def save(content, name="likes.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def site(transactional_db, settings, tmp_path):
    """An empty site in this process. Jobs wait for `run_jobs`, and there are no snapshots yet."""
    settings.DATA_ROOT = settings.DATA_DIR = settings.MEDIA_ROOT = tmp_path / "data"
    data_folder.folder("locks")
    settings.BROKER_URL = None
    live.forget()
    yield
    live.forget()


@pytest.fixture
def run_jobs(site):
    """Does what a worker would, until no job waits, and returns the jobs that it ran."""

    def run():
        done = []
        while job := Job.objects.filter(state=Job.State.QUEUED).order_by("created").first():
            jobs.run(str(job.pk))
            job.refresh_from_db()
            done.append(job)
        return done

    return run


class Output(NamedTuple):
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out, newline="")))


@pytest.fixture
def command(site):
    """Runs a command in this process. A user's mistake raises CommandError."""

    def run(*arguments):
        out, err = io.StringIO(), io.StringIO()
        call_command(*map(str, arguments), stdout=out, stderr=err)
        return Output(out.getvalue(), err.getvalue())

    return run


class Api:
    """`api("PUT", "users/ann/likes/7")`. Keyword arguments are query options."""

    def __init__(self, key=None):
        self.client = Client(headers={"Authorization": f"Bearer {key}"} if key else {})

    def __call__(self, method, route, body=None, /, **query):
        data = "" if body is None else json.dumps(body)
        return self.client.generic(
            method, f"/api/v1/{route}", data, "application/json", query_params=query or None
        )

    def results(self, route, /, **query):
        response = self("GET", route, **query)
        assert response.status_code == 200, response.content
        return response.json()["results"]


@pytest.fixture
def api(site):
    return Api(keys.create_key("tests", "write"))


@pytest.fixture
def console(site):
    """A client that is signed in to the admin."""
    client = Client()
    admin = User.objects.create_superuser("admin")
    client.force_login(admin, backend="django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def real_site(tmp_path):
    """A site in other processes, on the same kind of database and broker as the tests.

    It goes through the pooler at POOLED_DATABASE_URL, if that is set.
    """
    broker = os.environ.get("CELERY_BROKER_URL")
    if broker and broker.startswith("redis"):
        # Sites that run side by side must not take each other's messages.
        worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
        broker = urlsplit(broker)._replace(path=f"/{15 - worker % 15}").geturl()
    postgres = os.environ.get("POOLED_DATABASE_URL") or os.environ.get("DATABASE_URL")
    with RealSite(tmp_path / "site", postgres, broker) as running:
        yield running


@pytest.fixture
def web(settings):
    """A web server on loopback, which the site is allowed to fetch from."""
    settings.FETCH_ALLOW = [ip_network("127.0.0.1/32")]
    server = Web()
    yield server
    server.close()


@pytest.fixture
def page(monkeypatch):
    """A Chromium tab that can reach only this machine. An uncaught script error fails the test."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[loopback_only])
        tab, errors = browser.new_page(), []
        tab.on("pageerror", lambda error: errors.append(error))
        yield tab
        browser.close()
    assert errors == []
