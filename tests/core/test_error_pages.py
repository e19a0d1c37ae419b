import pytest
from django.test import Client

from recsite.core import limits


def test_an_unknown_address_and_a_stale_form_get_a_page(site):
    client = Client(enforce_csrf_checks=True)
    for page, status, words in [
        (client.get("/nowhere"), 404, "There is no page at this address"),
        (client.post("/admin/login/"), 403, "reload its page"),
        (client.post("/admin/login/", headers={"Origin": "https://b.test"}), 403, "PUBLIC_URL"),
    ]:
        assert (page.status_code, words in page.text) == (status, True)


@pytest.mark.usefixtures("site")
def test_a_lockout_says_how_long_it_lasts(client, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    for _ in range(limits.LOGIN_FAILURES):
        page = client.post("/admin/login/", {"username": "admin", "password": "wrong"})
    assert (page.status_code, page["Retry-After"]) == (429, "600")
    assert "paused for 10 minutes" in page.text
