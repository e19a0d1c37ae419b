import io

import pytest
from django.core.management import call_command
from django.db import OperationalError

from recsite.core import limits
from recsite.core.api import keys
from recsite.core.models import ApiKey
from tests.conftest import Api


def problem(response):
    assert response["Content-Type"] == "application/problem+json"
    body = response.json()
    assert body["status"] == response.status_code
    assert body.keys() >= {"type", "title", "detail"}
    return body["status"], body["detail"]


def test_a_key_is_stored_only_as_a_hash_and_can_be_revoked(command):
    key = command("create_key", "shop", "--scope", "read").out.strip()
    assert key not in str(list(ApiKey.objects.values()))
    assert Api(key)("GET", "users").status_code == 200
    assert problem(Api(key)("PUT", "users/ann"))[0] == 403
    keys.revoke(ApiKey.objects.all())
    refused = Api(key)("GET", "users")
    assert (problem(refused)[0], refused["WWW-Authenticate"]) == (401, "Bearer")


def test_keys_are_made_and_revoked_in_the_admin(console):
    key = console.post("/admin/core/apikey/add/", {"name": "shop", "scope": "write"}).context["key"]
    assert Api(key)("PUT", "users/ann").status_code == 201
    assert key not in console.get("/admin/core/apikey/").text
    selected = ApiKey.objects.get().pk
    console.post("/admin/core/apikey/", {"action": "revoke", "_selected_action": selected})
    assert Api(key)("GET", "users").status_code == 401


@pytest.mark.parametrize(
    ("method", "route", "status", "cause"),
    [
        ("GET", "users/", 404, "trailing slash"),
        ("GET", "users?limt=3", 400, "limt: Unknown. The names here are: limit"),
        ("GET", "users?limit=", 400, "limit"),
        ("GET", "users?limit=1&limit=2", 400, "once"),
        ("GET", "users?search=%00", 400, "search"),
        ("DELETE", "users/ann?force=1", 400, "force"),
        ("PATCH", "users", 405, "PATCH"),
        ("POST", "users", 400, "user: This field is required"),
    ],
)
def test_every_error_has_one_shape(api, method, route, status, cause):
    answered, detail = problem(api(method, route))
    assert answered == status
    assert cause in detail


@pytest.mark.parametrize(
    ("body", "content_type", "status"),
    [
        ("{", "application/json", 400),
        ("null", "application/json", 400),
        ('{"user": "\\ud800"}', "application/json", 400),
        ("[" * 100_000, "application/json", 400),
        (b"\xff", "application/json", 400),
        ("user=ann", "application/x-www-form-urlencoded", 415),
        (" " * (limits.REQUEST_BYTES + 1), "application/json", 413),
    ],
    ids=range(7),
)
def test_a_bad_body_is_refused(api, body, content_type, status):
    assert problem(api.client.generic("POST", "/api/v1/users", body, content_type))[0] == status


def test_a_body_is_refused_where_none_is_taken(api):
    assert problem(api("PUT", "users/ann/likes/7", {"rating": 1})) == (
        400,
        "This route takes no body.",
    )
    assert api("PUT", "users/ann/likes/7", {}).status_code == 204


@pytest.mark.parametrize(("error", "status"), [(OperationalError, 503), (ZeroDivisionError, 500)])
def test_a_failure_reveals_nothing(api, monkeypatch, error, status):
    def fail(*_):
        raise error("password=hunter2")

    api.client.raise_request_exception = False
    monkeypatch.setattr(keys, "check", fail)
    response = api("GET", "users")
    assert problem(response)[0] == status
    assert "hunter2" not in response.text


def test_the_schema_is_valid_and_its_page_needs_no_other_host(client):
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=io.StringIO())
    assert "/api/v1/users/{user}/similar" in client.get("/api/schema").json()["paths"]
    assert "//" not in client.get("/api/docs").text
