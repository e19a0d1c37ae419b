"""The schema as its users meet it: its examples, and a client that is generated from it."""

import importlib
import io
import subprocess
import sys
from datetime import date

import pytest
import requests

pytestmark = pytest.mark.slow

# What is created can be changed, and what is deleted goes last.
METHODS = ["get", "post", "put", "patch", "delete"]


def test_the_demo_answers_a_generated_client_and_every_example(real_site, tmp_path, monkeypatch):
    real_site.env["RECSITE_DEMO"] = "1"
    # With no worker, no job runs, so no made-up address is ever fetched.
    demo = real_site.serve("--demo", "--only", "web", "--workers", 1)
    monkeypatch.syspath_prepend(tmp_path)
    drive_a_generated_client(demo, tmp_path)
    send_every_example(demo)


def examples(schema):
    """Each request that Swagger's page fills in whole, with a path after those below it."""
    for method in METHODS:
        for path in sorted(schema["paths"], reverse=True):
            operation = schema["paths"][path].get(method)
            if not operation or operation["operationId"] in ("get_job", "refresh_blog"):
                continue
            bodies = operation.get("requestBody", {}).get("content", {})
            if bodies and "application/json" not in bodies:
                continue
            given = {"path": {}, "query": {}}
            for each in operation.get("parameters", ()):
                if each.get("required") or "example" in each:
                    given[each["in"]][each["name"]] = each["example"]
            body = bodies["application/json"]["example"] if bodies else None
            yield method, path.format(**given["path"]), given["query"], body


def send_every_example(demo):
    asked = list(examples(requests.get(f"{demo.url}/api/schema").json()))
    assert len(asked) > 50
    for method, path, query, body in asked:
        key = {"Authorization": f"Bearer {demo.key}"}
        answer = requests.request(method, demo.url + path, params=query, json=body, headers=key)
        assert answer.ok, (method, path, answer.text)
        if "recommendations" in path or path.endswith(("similar", "related")):
            assert answer.json()["results"], path


def drive_a_generated_client(demo, tmp_path):
    generate = [sys.executable, "-m", "openapi_python_client", "generate", "--fail-on-warning"]
    generate += ["--url", f"{demo.url}/api/schema", "--meta", "none"]
    (tmp_path / "config.json").write_text('{"post_hooks": []}')
    generate += ["--config", "config.json", "--output-path", "recsite_client"]
    subprocess.run(generate, cwd=tmp_path, check=True)
    importlib.invalidate_caches()
    package, models, types = (
        importlib.import_module(f"recsite_client{part}") for part in ("", ".models", ".types")
    )
    client = package.AuthenticatedClient(demo.url, token=demo.key)

    def call(name, *arguments, **options):
        operation = importlib.import_module(f"recsite_client.api.{name}")
        return operation.sync_detailed(*arguments, client=client, **options).parsed

    details = models.MovieDetailsRequest(title="Ice", tags=["a", "b"], released=date(2020, 1, 2))
    assert call("movies.put_movie", "ice", body=details).year == 2020
    call("movies.add_like", "ann", "film-001")
    viewing = models.LikeRequest("ann", "film-002", models.LikeRequestOpinion.VIEW)
    assert call("movies.add_opinions", body=[viewing]).stored == 1
    assert [each.movie for each in call("movies.list_viewings", "ann").results] == ["film-002"]

    found = call("movies.recommend_movies", "ann", genre=["Crime", "Horror"], limit=100).results
    assert {genre for each in found for genre in each.genres} == {"Crime", "Horror"}
    first_two = [each.movie for each in found[:2]]
    rest = call("movies.recommend_movies", "ann", genre=["Crime", "Horror"], exclude=first_two)
    assert len(rest.results) == 10
    assert not {each.movie for each in rest.results} & {*first_two}
    assert [each.title for each in call("movies.get_new_chart", tag=["a", "b"]).results] == ["Ice"]
    assert call("movies.get_front_page", "ann").rows[0].title == "For you"
    visitor = models.VisitorRequest(seen=["film-001", "unheard-of"])
    assert call("movies.recommend_movies_for_visitor", body=visitor).unknown == ["unheard-of"]
    assert call("movies.recommend_movies", "nobody").status == 404

    export = types.File(io.BytesIO(b"Date,Name,Year,Letterboxd URI,Rating\n"), "ratings.csv")
    job = call("movies.import_personal_export", "ann", body=models.ExportRequest(file=export))
    assert call("site.get_job", job.id).state == "queued"

    assert call("services.recommend_services", country="DE", category="mirror").results
    post = "https://demo.example/demo-blog/catching-a-swarm"
    assert call("blogs.find_related_posts", "demo", url_query=post).results
