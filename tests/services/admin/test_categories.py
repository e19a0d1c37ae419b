import pytest
from django.contrib.auth.models import Permission, User

from recommender.services.models import Category, Service

ROOT = "/admin/services"
PAGE, SAVE = (f"{ROOT}/category/{route}/?name=mirror" for route in ("of", "save"))
MARKUP = "<b id=x>"


@pytest.fixture
def mirrors(add_mirror):
    add_mirror("eu", country="DE")
    add_mirror("asia", country="JP")
    return {each.public_id: each.pk for each in Service.objects.all()}


def sent(console, country):
    titles = [each["title"] for each in console.get(PAGE).context["countries"]]
    return dict(title.split(": ") for title in titles)[country]


def test_the_map_follows_checks_and_drains(console, mirrors, check):
    assert (sent(console, "France"), sent(console, "South Korea")) == ("eu", "asia")
    assert len(console.get(PAGE).context["markers"]) == 2
    check("asia", rounds=2)
    assert sent(console, "South Korea") == "eu"
    assert "HTTP 500" in console.get(PAGE).text
    check(rounds=3)
    console.post(f"{ROOT}/service/{mirrors['eu']}/enable/", {"enabled": "false"})
    assert sent(console, "France") == "asia"


def test_the_alarm_shows_when_all_are_down(console, mirrors, check):
    check("eu", "asia", rounds=2)
    for page in (PAGE, f"{ROOT}/category/", "/admin/"):
        assert "Every service is down" in console.get(page).text


def test_settings_are_saved_or_refused_with_the_cause(console, mirrors):
    refused = console.post(SAVE, {"public": "on", "check_path": "../up"})
    assert "It has no host" in refused.text
    console.post(SAVE, {"check_path": "status.txt"})
    assert list(Category.objects.values_list("public", "check_path")) == [(False, "status.txt")]


def test_a_viewer_is_offered_no_change_and_can_make_none(client, mirrors):
    viewer = User.objects.create(username="viewer", is_staff=True)
    viewer.user_permissions.add(Permission.objects.get(codename="view_category"))
    client.force_login(viewer, backend="django.contrib.auth.backends.ModelBackend")
    page = client.get(PAGE).text
    assert "/go/mirror/" in page
    assert f"{ROOT}/service/{mirrors['eu']}/" not in page
    assert SAVE not in page
    assert client.post(SAVE).status_code == 403
    assert client.post(f"{ROOT}/service/{mirrors['eu']}/enable/").status_code == 403
    assert Category.objects.get().public
    assert not Service.objects.filter(enabled=False)


def test_a_services_id_stays_text(console, add_mirror, check):
    add_mirror(MARKUP, url="https://eu.example/", country="DE")
    check()
    page = console.get(PAGE).text
    assert "&lt;b id=x&gt;" in page
    assert MARKUP not in page
