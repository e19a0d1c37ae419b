"""What version 0.1.0 stored opens, whole, through every later migration. Never regenerate it."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.real_site import RealSite

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
# Of this dump alone.
KEY = "rs_2h2MjKOx6Dzy5oM_3KmA8ljpZJs9y1_ZwZwpIDCy3LA"


@pytest.fixture
def stored_site(tmp_path):
    """The database alone. Its snapshots are missing, and so are rebuilt."""
    with RealSite(tmp_path) as site:
        site.data.mkdir()
        with closing(sqlite3.connect(site.data / "recsite.db")) as database:
            database.executescript((HERE / "stored-site.sql").read_text())
        yield site


def test_it_serves_all_that_it_held(stored_site):
    site = stored_site
    site.key = KEY
    site.serve("--workers", 1)
    assert site.api("GET", "users/ann/similar").json()["results"] == [{"user": "张三", "score": 2}]
    assert site.api("GET", "movies/007").json()["title"] == "Heat (1995)"
    assert site.run("export", "likes").stdout.splitlines()[1:] == [
        "ann,007,like,2024-01-01T00:00:00+00:00",
        "ann,7,like,2024-01-02T00:00:00+00:00",
        "张三,007,like,2024-01-03T00:00:00+00:00",
        "张三,7,like,2024-01-04T00:00:00+00:00",
        "张三,8,dislike,2024-01-05T00:00:00+00:00",
    ]
    fastest = site.api("GET", "service-recommendations", user="berlin").json()["results"]
    assert [(each["service"], round(each["prediction"], 3)) for each in fastest] == [
        ("eu", 0.02),
        ("us", 0.12),
    ]
    related = site.api("GET", "blogs/notes/related", url="https://notes.example/sowing").json()
    assert [each["title"] for each in related["results"]] == ["Planting out tomatoes"]
