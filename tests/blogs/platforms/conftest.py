from datetime import timedelta
from ipaddress import ip_network

import pytest
from django.utils import timezone

from blogrec import tasks
from blogrec.models import Blog
from recsite.core.models import Job
from tests.blogs.platforms.programs import MariaDb
from tests.blogs.platforms.wordpress import WordPress


@pytest.fixture(scope="session")
def _wordpress():
    with MariaDb() as database, WordPress(database) as running:
        yield running


@pytest.fixture
def wordpress(_wordpress):
    yield _wordpress
    _wordpress.reset()


@pytest.fixture
def take(command, settings):
    """Imports an address, a file or a folder into the blog `notes`, and returns the report."""
    settings.FETCH_ALLOW = [ip_network("127.0.0.1/32")]
    return lambda source, *options: command("import_posts", "notes", source, *options).err


@pytest.fixture
def refresh(api, run_jobs):
    """Runs the hourly refresh or, with `now`, the one of the button. Returns its error, if any."""

    def run(now=False):
        Job.objects.all().delete()
        if now:
            assert api("POST", "blogs/notes/refresh").status_code == 202
        else:
            Blog.objects.update(refreshed=timezone.now() - timedelta(minutes=61))
            tasks.request_refreshes()
        return run_jobs()[0].error

    return run
