import json

import pytest

from blogrec import tasks
from tests.blogs.mock_blogs import RECORDS


@pytest.fixture(autouse=True)
def no_worker_to_wait_for(monkeypatch):
    monkeypatch.setitem(tasks.PATIENCE_SECONDS, "queued", 0)


@pytest.fixture
def load(command, write):
    """Imports records, as JSON Lines, into the blog `notes`."""

    def run(records, *options):
        path = write("\n".join(map(json.dumps, records)), "posts.jsonl")
        return command("import_posts", "notes", path, *options)

    return run


@pytest.fixture
def notes(load):
    """Twenty posts on four subjects."""
    load(RECORDS)


@pytest.fixture
def listed(command):
    """The URLs of the public posts."""
    return lambda: [row["url"] for row in command("list_posts", "notes").rows]
