from datetime import timedelta

import pytest
from django.utils import timezone

from blogrec import tasks
from blogrec.models import Blog
from tests.blogs import mock_blogs as mock
from tests.web_server import Web


@pytest.fixture
def fetch(command, web):
    def run(platform=None, path=""):
        posts = platform and platform(web)
        key = ["--ghost-key", "secret"] if platform is mock.ghost else []
        assert "0 skipped" in command("import_posts", "notes", web.url + path, *key).err
        return posts

    return run


@pytest.fixture
def an_hour_passes(run_jobs, web):
    """Returns the jobs that fetched."""

    def run():
        web.requests.clear()
        web.statuses.clear()
        Blog.objects.update(refreshed=timezone.now() - timedelta(minutes=61))
        tasks.request_refreshes()
        return [job for job in run_jobs() if job.kind == tasks.refresh.name]

    return run


@pytest.fixture
def other_web(web):
    server = Web()
    yield server
    server.close()
