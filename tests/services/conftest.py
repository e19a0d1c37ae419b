import pytest

from recommender.services.constants import SERVICES
from recommender.services.importing import demo
from recsite.core.progress import Progress
from recsite.core.snapshots import rebuilds


@pytest.fixture
def rebuild(site):
    """Builds the services snapshot: once now, and again when called."""

    def build():
        return rebuilds.rebuild(SERVICES, Progress())

    build()
    return build


@pytest.fixture
def measure(api, rebuild):
    """Posts (user, service, response time) rows, each with these further fields."""

    def post(*rows, **fields):
        body = [
            dict(zip(("user", "service", "response_time"), row, strict=True)) | fields
            for row in rows
        ]
        response = api("POST", "measurements", body)
        assert response.status_code == 200, response.content
        return response.json()

    return post


@pytest.fixture
def ranking(api):
    """The services that are recommended, with these columns of each."""

    def ask(*columns, **query):
        rows = api.results("service-recommendations", **query)
        return [
            (row["service"], *map(row.get, columns)) if columns else row["service"] for row in rows
        ]

    return ask


@pytest.fixture
def demo_site(rebuild):
    demo.create()
    return rebuild()
