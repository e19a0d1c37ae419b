"""Walks every route, so that a new one cannot be open by accident."""

import re

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import URLResolver, get_resolver

from recsite.core.api import keys
from recsite.core.api.views import ApiView
from tests.conftest import Api

OPEN_TO_ALL = {
    "",
    "admin/login/",
    "api/docs",
    "api/schema",
    "api/v1/blogs/<str:blog>/related",
    "demo-blog/",
    "demo-blog/<slug:slug>",
    "demo-posters/<slug:movie>.svg",
    "go/<str:category>",
    "go/<str:category>/<any:file>",
    "healthz",
    "readyz",
    "widget.js",
}
# They take a body, and store nothing.
READING_POSTS = {"api/v1/recommendations", "api/v1/users/<str:user>/recommendations"}
OPEN_TO_ANY_STAFF = {
    "admin/",
    "admin/jsi18n/",
    "admin/logout/",
    "admin/password_change/",
    "admin/password_change/done/",
    "admin/search/",
}
EXAMPLES = {"uuid": "00000000-0000-0000-0000-000000000000"}


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern), getattr(pattern.callback, "cls", None)


def example_of(route):
    path = re.sub(r"\(\?P<\w+>([\w|]+?)\|.*?\)", r"\1", route)
    path = re.sub(r"\(\?P<\w+>.*?\)|<(\w+):\w+>|<\w+>", lambda m: EXAMPLES.get(m[1], "1"), path)
    return "/" + path.replace("^", "").replace("$", "")


GUARDED = [(route, view) for route, view in routes() if route not in OPEN_TO_ALL]
ADMIN = [route for route, _ in GUARDED if route.startswith("admin/")]
API = [(route, view) for route, view in GUARDED if not route.startswith("admin/")]


def test_each_api_route_needs_a_key_and_each_write_a_write_key(site):
    stranger, forger = Api().client, Api("rs_" + "x" * 43).client
    reader = Api(keys.create_key("reader", "read")).client
    assert len(API) > 10
    for route, view in API:
        assert view and issubclass(view, ApiView), f"{route} is open: is that meant?"
        for method in filter(lambda name: hasattr(view, name), view.http_method_names):
            stranger_status, forger_status, reader_status = (
                client.generic(method.upper(), example_of(route)).status_code
                for client in (stranger, forger, reader)
            )
            assert (stranger_status, forger_status) == (401, 401), (method, route)
            only_reads = method == "get" or route in READING_POSTS
            assert (reader_status == 403) != only_reads, (method, route)


@pytest.mark.parametrize("method", ["get", "post"])
def test_each_admin_page_needs_a_sign_in_and_a_permission(site, api, method):
    staff = Client()
    account = User.objects.create_user("staff", is_staff=True)
    assert len(ADMIN) > 30
    for route in ADMIN:
        path = example_of(route)
        # An API key is no sign-in.
        refused = getattr(api.client, method)(path)
        assert refused.status_code == 302, route
        assert refused.url.startswith("/admin/login/") or route == "admin/logout/", route
        if route not in OPEN_TO_ANY_STAFF:
            staff.force_login(account, backend="django.contrib.auth.backends.ModelBackend")
            status = getattr(staff, method)(path, follow=True)
            landed = status.request["PATH_INFO"]
            assert status.status_code in (403, 404, 405) or landed == "/admin/", route
