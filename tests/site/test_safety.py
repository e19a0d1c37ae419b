import ipaddress
import stat

import pytest
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import RequestFactory

from recsite.core import limits
from recsite.core.middleware import client_address
from recsite.environment import Environment


def test_only_loopback_names_are_served(api, settings):
    assert not settings.DEBUG
    for path in ("/api/v1/users", "/admin/login/"):
        assert api.client.get(path, headers={"Host": "elsewhere.example"}).status_code == 400
        assert api.client.get(path, headers={"Host": "localhost:8000"}).status_code == 200


def test_logins_are_throttled_whatever_address_is_claimed(site, client):
    User.objects.create_superuser("admin", password="right")

    def sign_in(password, claimed):
        form = {"username": "admin", "password": password}
        return client.post("/admin/login/", form, headers={"X-Forwarded-For": claimed}).status_code

    for attempt in range(limits.LOGIN_FAILURES):
        sign_in("wrong", f"192.0.2.{attempt}")
    assert sign_in("right", "192.0.2.99") == 429


def test_a_stranger_cannot_upload(site, client):
    file = SimpleUploadedFile("big.csv", bytes(limits.ANONYMOUS_FORM_BYTES))
    assert client.post("/admin/movies/user/import/", {"file": file}).status_code == 413


@pytest.mark.parametrize(
    ("peer", "forwarded", "expected"),
    [
        ("192.0.2.1", "198.51.100.7", "192.0.2.1"),
        ("10.0.0.1", "198.51.100.7", "198.51.100.7"),
        ("::ffff:10.0.0.1", "203.0.113.9, 198.51.100.7, 10.0.0.2", "198.51.100.7"),
        ("10.0.0.1", "nonsense", "10.0.0.1"),
    ],
)
def test_only_a_trusted_proxy_can_name_the_caller(settings, peer, forwarded, expected):
    settings.TRUSTED_PROXIES = [ipaddress.ip_network("10.0.0.0/8")]
    request = RequestFactory().get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded)
    assert client_address(request) == expected


@pytest.mark.parametrize(
    ("name", "value", "read"),
    [
        ("DATABASE_URL", "mysql://u:hunter2@host/db", Environment.database),
        ("DATABASE_URL", "postgres://u:hunter2@host:port/db", Environment.database),
        ("CELERY_BROKER_URL", "localhost:6379", Environment.broker_url),
        ("RECSITE_PUBLIC_URL", "recs.example", Environment.public_url),
        ("RECSITE_PUBLIC_URL", "https://recs.example/sub", Environment.public_url),
        ("RECSITE_STORAGE_URL", "s3://bucket/prefix", Environment.secret_key),
        ("RECSITE_SECRET_KEY", "hunter2", Environment.secret_key),
    ],
)
def test_a_bad_setting_is_named_and_not_repeated(name, value, read):
    with pytest.raises(ImproperlyConfigured, match=name) as refusal:
        read(Environment({name: value}))
    assert "hunter2" not in str(refusal.value)


def test_the_demo_ignores_the_real_sites_settings():
    real = {"DATABASE_URL": "postgres://host/db", "CELERY_BROKER_URL": "redis://host"}
    demo = Environment(real | {"RECSITE_DEMO": "1", "RECSITE_DATA_DIR": "/srv/recsite"})
    assert str(demo.database()["NAME"]) == "/srv/recsite/demo/recsite.db"
    assert demo.broker_url() is None


def test_a_public_site_passes_the_deployment_check_with_a_private_secret(real_site):
    real_site.env["RECSITE_PUBLIC_URL"] = "https://recs.example"
    assert "no issues (2 silenced)" in real_site.run("check", "--deploy").stdout
    for path in (real_site.data, real_site.data / "secret-key"):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0


def test_https_is_required_of_our_host_alone(real_site):
    real_site.env["RECSITE_PUBLIC_URL"] = "https://example.com"
    ask = "from django.test import Client; print(Client().get('/healthz').headers)"
    headers = real_site.run("shell", "-v0", "-c", ask).stdout
    assert "'Strict-Transport-Security': 'max-age=2592000'" in headers
