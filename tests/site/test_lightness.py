"""A site pays only for the recommenders that it uses, and no request pays for the compiler."""

import psutil
import pytest
import requests

from tests.real_site import wait_for

pytestmark = pytest.mark.slow

FILL = """
from recsite.core import domains
from recsite.core.progress import Progress
for domain in domains.every():
    domain.create_demo(Progress())
"""
POST = {"url": "https://blog.example/bees/", "title": "Bees", "text": "A swarm in May"}
CALL = {"user": "new", "service": "https://new.example", "response_time": 0.2, "country": "DE"}
WRITES = [
    ("PUT", "movies/new", {"title": "New", "genres": ["Horror"], "tags": ["new"]}),
    ("PUT", "users/demo-001/likes/new", None),
    ("PUT", "users/demo-002/dislikes/new", None),
    ("PUT", "users/demo-003/seen/new", None),
    ("POST", "likes", [{"user": "ann", "movie": "new"}, {"user": "bo", "movie": "new"}]),
    ("DELETE", "users/bo", None),
    ("POST", "measurements", [CALL]),
]
QUESTIONS = [
    *(f"users/demo-001/similar?metric={metric}" for metric in ("overlap", "cosine")),
    *(f"users/demo-00{number}/recommendations" for number in (1, 2, 3)),
    "users/demo-004/recommendations?genre=Horror",
    "movies/new/similar",
    "charts/trending?tag=new",
    "service-recommendations?user=new",
    "service-recommendations?user=new&method=regionknn",
    "service-recommendations?country=JP",
    "regions",
]


def serve_and_settle(site):
    """Returns once the process that compiles the kernels has gone."""
    site.serve("--only", "web", "--workers", 1)
    wait_for(lambda: list(site.processes().values()).count(site.server.pid) == 1, seconds=180)


def libraries(site):
    maps = (psutil.Process(pid).memory_maps() for pid in site.processes())
    paths = "\n".join(each.path for mapped in maps for each in mapped)
    return {name for name in ("numpy", "llvmlite", "xgboost", "lxml") if f"/{name}/" in paths}


def test_a_site_with_only_a_blog_loads_no_numerics(real_site, tmp_path):
    (tmp_path / "posts.csv").write_text(",".join(POST) + "\n" + ",".join(POST.values()))
    real_site.run("import_posts", "bees", tmp_path / "posts.csv")
    serve_and_settle(real_site)
    assert real_site.api("GET", "blogs/bees/related", url=POST["url"]).ok
    assert real_site.is_ready()
    assert libraries(real_site) == set()

    assert real_site.api("PUT", "users/ann/likes/heat").ok
    wait_for(lambda: "llvmlite" in libraries(real_site))
    assert "xgboost" not in libraries(real_site)


def test_no_request_compiles_a_kernel_when_the_first_data_comes(real_site, tmp_path):
    site, cache = real_site, tmp_path / "kernels"
    site.env["NUMBA_CACHE_DIR"] = str(cache)
    serve_and_settle(site)
    del site.env["NUMBA_CACHE_DIR"]
    compiled = set(cache.rglob("*.nbc"))
    assert compiled

    site.run("shell", "-c", FILL)
    site.run("rebuild")
    for method, route, body in WRITES:
        assert site.api(method, route, body).ok, route
    for route in QUESTIONS:
        assert site.api("GET", route).json()["results"], route
    assert site.api("GET", "users/demo-001/home").json()["rows"]
    assert requests.get(f"{site.url}/go/mirror/file", allow_redirects=False).is_redirect
    assert site.api("DELETE", "movies/new").ok
    assert site.api("GET", "users/demo-001/recommendations").ok
    assert {path.name for path in set(cache.rglob("*.nbc")) - compiled} == set()
