import pytest
from django.contrib.auth.models import Permission, User

from recommender.services.constants import SERVICES
from recommender.services.models import Caller, Measurement, Region, Service
from recommender.services.operations import overview
from recsite.core import domains

ROOT = "/admin/services"
MARKUP = "<b id=x>"


def pages():
    caller, service = Caller.objects.first(), Service.objects.first()
    own = [f"caller/{caller.pk}/change/", f"service/{service.pk}/change/"] if caller else []
    lists = ["caller/", "service/", "region/", "caller/import/", "caller/add/", "service/add/"]
    return [f"{ROOT}/{each}" for each in (*lists, *own, "caller/try/?country=DE")]


def test_every_page_opens_on_an_empty_site(console, rebuild):
    assert {console.get(page).status_code for page in pages()} == {200}


def test_users_text_stays_text(console, measure, rebuild, api):
    measure((MARKUP, MARKUP, 1.0), category=MARKUP)
    api("PATCH", f"callers/{MARKUP}", {"latitude": 1, "longitude": 2})
    rebuild()
    for page in [*pages(), f"{ROOT}/region/of/?member={MARKUP}"]:
        response = console.get(page)
        assert response.status_code == 200, page
        assert MARKUP not in response.text, page


def test_the_demo_fills_the_charts(console, demo_site, api):
    overview = console.get(f"{ROOT}/region/").context
    assert len(overview["points"]) == len(overview["rows"]) > 3
    assert any(cell and cell.sensitive for _, cells in overview["rows"] for cell in cells)
    london = Service.objects.get(public_id="https://mirror-london.demo.example/")
    for metric in ("response_time", "throughput"):
        chart = console.get(f"{ROOT}/service/{london.pk}/change/?metric={metric}").context["chart"]
        label, value, low, high, _ = chart["rows"][-1]
        assert label == "Nairobi"
        assert low * 0.999 <= value <= high * 1.001
    assert "service's median was off by" in domains.named(SERVICES).overview(demo_site).quality
    assert (
        api.client.get(f"/api/v1/{domains.named(SERVICES).demo_request}").json()["results"][0][
            "basis"
        ]
        == "region"
    )


def test_a_regions_name_outlives_a_rebuild(console, demo_site, rebuild, api):
    console.post(f"{ROOT}/region/of/?member=demo-sydney-3", {"name": "Down under"})
    rebuild()
    [region] = [each for each in api.results("regions") if "demo-sydney-2" in each["members"]]
    assert region["name"] == "Down under"


def test_a_viewer_cannot_name_a_region(client, demo_site):
    viewer = User.objects.create(username="viewer", is_staff=True)
    viewer.user_permissions.add(Permission.objects.get(codename="view_region"))
    client.force_login(viewer, backend="django.contrib.auth.backends.ModelBackend")
    page = f"{ROOT}/region/of/?member=demo-sydney-3"
    assert client.get(page).status_code == 200
    assert client.post(page, {"name": "Mine"}).status_code == 403
    assert not Region.objects.filter(name="Mine").exists()


@pytest.mark.parametrize(
    ("query", "cause"), [("user=nobody", "There is no caller"), ("ip=x", "Give an IPv4")]
)
def test_the_try_form_explains_a_mistake(console, rebuild, query, cause):
    assert cause in console.get(f"{ROOT}/caller/try/?{query}").text


def test_edits_and_deletions_reach_the_answers(console, measure, ranking, api):
    measure(("ann", "s", 1.0))
    console.post(
        f"{ROOT}/service/{Service.objects.get().pk}/change/",
        {"category": "cdn", "country": "france"},
    )
    assert ranking(user="ann", category="cdn") == ["s"]
    assert Service.objects.get().country == "FR"
    console.post(f"{ROOT}/caller/{Caller.objects.get().pk}/delete/", {"post": "yes"})
    assert api("GET", "service-recommendations", user="ann").status_code == 404
    assert not Measurement.objects.exists()


@pytest.mark.parametrize("kind", ["caller", "service"])
def test_an_id_in_use_cannot_be_added_again(console, measure, kind):
    measure(("twin", "twin", 1.0), country="DE")
    answer = console.post(f"{ROOT}/{kind}/add/", {"public_id": " twin ", "country": "JP"})
    assert "with this id already exists" in answer.text
    assert (Caller.objects.get().country, Service.objects.get().country) == ("DE", "")


def test_a_delete_says_what_goes(console, add_mirror, measure, check):
    add_mirror("eu")
    measure(("ann", "eu", 1.0), ("ann", "eu", 2.0), ("bob", "eu", 1.0))
    check(rounds=4)
    page = console.get(f"{ROOT}/service/{Service.objects.get().pk}/delete/").text
    assert "3 measurements" in page
    assert "4 health checks" in page
    ann = Caller.objects.get(public_id="ann")
    assert "2 measurements" in console.get(f"{ROOT}/caller/{ann.pk}/delete/").text


@pytest.mark.parametrize("country", ["Japan", "japan ", "JP"])
def test_callers_are_found_by_a_countrys_name(console, measure, country):
    measure(("said", "s", 1.0), country="JP")
    # Only ever looked up in a table, in which it is registered in Japan.
    measure(("probe", "s", 1.0), ip="133.11.0.1")
    measure(("moved", "s", 1.0), ip="133.11.0.1", country="DE")
    page = console.get(f"{ROOT}/caller/", {"q": country})
    assert set(map(str, page.context["cl"].result_list)) == {"said", "probe"}
    assert "Japan (by its address)" in page.text


@pytest.mark.parametrize("most_counted", [0, 100])
def test_the_front_page_counts_what_is_stored(console, measure, rebuild, monkeypatch, most_counted):
    monkeypatch.setattr(overview, "MOST_COUNTED", most_counted)
    measure(("ann", "a", 1.0), ("ann", "b", 1.0))
    summary = rebuild()
    measure(("bob", "a", 1.0))
    sizes = domains.named(SERVICES).overview(summary).sizes
    assert sizes == {"Callers": 2, "Services": 2, "Measurements": 3}


def test_try_it_pages_through_every_service_and_says_what_it_used(console, measure):
    measure(*(("ann", f"s{number}", 1.0 + number) for number in range(47)), country="DE")
    asked = [{"user": "ann", "country": "Japan", "page": page} for page in (1, 2, 3)]
    pages = [console.get(f"{ROOT}/caller/try/", query) for query in asked]
    listed = [row.service for page in pages for row in page.context["page"]]
    assert listed == [f"s{number}" for number in range(47)]
    assert "from Germany. Japan was not used" in pages[0].text
