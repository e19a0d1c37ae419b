from collections import Counter
from urllib.parse import urlsplit

import pytest

from recommender.services.constants import SERVICES
from recommender.services.importing import demo
from recommender.services.operations import checks
from recommender.services.operations.check_requests import Outcome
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
def load_rows(command, write):
    """Imports a table, and returns what the command said."""

    def run(header, rows, *options):
        text = "\n".join([header, *(",".join(map(str, row)) for row in rows)])
        return command("import_measurements", *options, write(text)).err

    return run


@pytest.fixture
def compact(site):
    return lambda: rebuilds.compact.run_here(Progress(), domain=SERVICES)


@pytest.fixture
def demo_site(rebuild):
    demo.create()
    return rebuild()


@pytest.fixture(params=["overlaid", "built"])
def settle(request, rebuild):
    """Leaves the writes so far in the overlay, or builds them into a snapshot."""
    return rebuild if request.param == "built" else lambda: None


@pytest.fixture
def add_mirror(api, rebuild):
    """Adds a service to the public category "mirror", at https://NAME.example/ by default."""
    assert api("PUT", "categories/mirror", {"public": True}).status_code == 200

    def add(name, **details):
        details = {"url": f"https://{name}.example/", "category": "mirror"} | details
        assert api("PUT", "services", details, service=name).status_code in (200, 201)

    return add


@pytest.fixture
def sent_to(client):
    """The mirrors that so many requests for the link are sent to, by the first word of the host."""

    def follow(times=1, **request):
        urls = [client.get("/go/mirror/file", **request)["Location"] for _ in range(times)]
        return Counter(urlsplit(url).hostname.partition(".")[0] for url in urls)

    return follow


@pytest.fixture
def check(site):
    """Runs rounds of checks without connecting. The hosts that start with these names fail."""

    def run(*failing, rounds=1):
        starts = tuple(f"https://{name}." for name in failing)
        for _ in range(rounds):
            checks.run(
                lambda targets: [
                    Outcome(False, None, "HTTP 500")
                    if url.startswith(starts)
                    else Outcome(True, 0.02)
                    for url, _ in targets
                ]
            )

    return run
