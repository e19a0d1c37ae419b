import pytest

from recommender.services.models import Service
from recsite.core.api import keys
from tests.conftest import Api


@pytest.fixture
def probe(site):
    return Api(keys.create_key("probe", "probe"))


def enabled():
    return dict(Service.objects.values_list("public_id", "enabled"))


def test_a_category_is_private_until_its_owner_says_so(api, measure):
    measure(("ann", "s", 0.1), category="Straße")
    assert api("GET", "categories/STRASSE").json() == {"public": False, "check_path": ""}
    settings = {"public": True, "check_path": "/status.txt?full=1"}
    assert api("PUT", "categories/straße", settings).json() == settings
    assert api.results("categories") == [{"category": "strasse", **settings}]
    assert api("GET", "categories/street").status_code == 404


@pytest.mark.parametrize("path", ["../x", "https://other.example/", "//other.example/"])
def test_a_check_path_stays_beneath_the_url(api, path):
    response = api("PUT", "categories/mirror", {"check_path": path})
    assert (response.status_code, "check path" in response.text) == (400, True)


def test_a_probes_key_can_only_list_services_and_send_rows(probe, add_mirror):
    add_mirror("a")
    assert [each["service"] for each in probe.results("services", category="MIRROR")] == ["a"]
    row = {"user": "p", "service": "a", "response_time": 0.1}
    assert probe("POST", "measurements", [row]).json()["stored"] == 1
    upload = probe.client.post("/api/v1/measurements?holds=services", "service\na\n", "text/csv")
    assert upload.status_code == 403


def test_a_probe_cannot_bring_a_service_in_or_take_one_out(probe, api, add_mirror, sent_to):
    def send(service, **fields):
        row = {"user": "p", "service": service, "response_time": 0.001, **fields}
        assert probe("POST", "measurements", [row]).status_code == 200

    add_mirror("ours")
    send("https://direct.example/", category="MIRROR")
    send("https://later.example/")
    send("https://later.example/", category="mirror")
    send("ours", category="elsewhere", response_time=5)
    assert sent_to(10) == {"ours": 10}
    api("PATCH", "services", {"enabled": True}, service="https://direct.example/")
    assert sent_to() == {"direct": 1}


def test_what_a_file_brings_into_a_public_category_starts_drained(add_mirror, command, write):
    add_mirror("old")
    calls = write("user,service,response_time\nann,old,1\nann,measured,1\n")
    command("import_measurements", calls, "--category", "mirror")
    details = "service,category,enabled\nlisted,mirror,\nchosen,mirror,yes\nprivate,api,\n"
    command("import_measurements", "--services", write(details, "services.csv"))
    assert enabled() == {
        "old": True,
        "measured": False,
        "listed": False,
        "chosen": True,
        "private": True,
    }


def test_drains_and_weights_outlive_an_export_and_import(add_mirror, command, write):
    add_mirror("a", weight=2.5)
    add_mirror("b", enabled=False, weight=0)
    exported = command("export", "services").out
    Service.objects.all().delete()
    command("import_measurements", "--services", write(exported))
    stored = Service.objects.order_by("public_id").values_list("enabled", "weight")
    assert list(stored) == [(True, 2.5), (False, 0)]


@pytest.mark.parametrize("details", [{"weight": -1}, {"weight": "much"}, {"enabled": "perhaps"}])
def test_a_bad_weight_or_switch_is_refused(api, details):
    assert api("PUT", "services", details, service="a").status_code == 400


@pytest.mark.parametrize(("address", "kind"), [("127.0.0.1", "loopback"), ("10.0.0.7", "private")])
def test_an_own_address_that_gives_no_place_says_so(api, rebuild, address, kind):
    api.client.defaults["REMOTE_ADDR"] = address
    row = {"user": "ann", "service": "s", "response_time": 0.1, "ip": "me"}
    assert kind in api("POST", "measurements", [row]).json()["note"]
    assert kind in api("GET", "service-recommendations", ip="me").json()["note"]
    assert "note" not in api("POST", "measurements", [row | {"country": "DE"}]).json()
