import ipaddress

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from mmdb_writer import MMDBWriter
from netaddr import IPSet

from recommender.services.models import Caller, Measurement
from recommender.services.serving.locations import Location, parse_asn, parse_country, parse_ip

ROW = {"user": "ann", "service": "s", "response_time": 0.2}


def test_dated_rows_are_stored_once(measure):
    rows = ("ann", "s", 0.2), ("ann", "s", 0.2), ("ann", "s", 0)
    assert measure(*rows, timestamp=1714557600) == {"stored": 2, "unchanged": 0, "skipped": 1}
    assert measure(*rows, timestamp=1714557600) == {"stored": 0, "unchanged": 2, "skipped": 1}
    assert measure() == {"stored": 0, "unchanged": 0, "skipped": 0}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (ROW | {"response_time": -3}, "[1].response_time: Give a positive number"),
        (ROW | {"response_time": 1e300}, "[1].response_time"),
        (ROW | {"response_time": 900}, "Give ?unit=s or ?unit=ms"),
        (ROW | {"latency": 1}, "[1].latency: Unknown"),
        (ROW | {"ip": "here"}, "[1].ip: Give an IPv4 or IPv6 address"),
        (ROW | {"user": "a/b"}, "[1].user"),
        ({"user": "ann", "service": "s"}, "Give a response_time, a throughput or ok"),
    ],
)
def test_one_bad_row_stores_none(api, row, cause):
    response = api("POST", "measurements", [ROW, row])
    assert response.status_code == 400
    assert cause in response.json()["detail"]
    assert not Measurement.objects.exists()


@pytest.mark.parametrize("form", ["upload", "text", "json"])
def test_a_matrix_can_be_posted(api, run_jobs, form):
    matrix, route = b"0,245,20078\n2023,342,539\n", "/api/v1/measurements?unit=ms"
    if form == "upload":
        response = api.client.post(route, {"file": SimpleUploadedFile("rt.csv", matrix)})
    elif form == "text":
        response = api.client.post(route, matrix, "text/csv")
    else:
        response = api("POST", "measurements", [[0, 245, 20078], [2023, 342, 539]], unit="ms")
    assert response.status_code == 202
    assert run_jobs()[0].report["stored"] == 5
    assert api("GET", "service-prediction", user="0", service="1").json()["prediction"] == 0.245


@pytest.mark.parametrize(
    ("trusted", "peer", "expected"),
    [
        ([], "192.0.2.1", "192.0.2.1"),
        ([], "127.0.0.1", ""),
        (["192.0.2.1"], "192.0.2.1", "198.51.100.7"),
    ],
)
def test_a_forwarded_address_counts_only_from_a_trusted_proxy(
    api, settings, trusted, peer, expected
):
    settings.TRUSTED_PROXIES = list(map(ipaddress.ip_network, trusted))
    api.client.defaults |= {"REMOTE_ADDR": peer, "HTTP_X_FORWARDED_FOR": "198.51.100.7"}
    api("POST", "measurements", [ROW | {"ip": "me"}, ROW | {"user": "elsewhere"}])
    assert dict(Caller.objects.values_list("public_id", "ip")) == {"ann": expected, "elsewhere": ""}


def test_callers_are_created_changed_found_and_erased(api):
    created = api("POST", "callers", {"user": "é@x", "asn": "AS64500", "country": "Germany"})
    assert (created.status_code, created.json()["asn"], created.json()["country"]) == (
        201,
        64500,
        "DE",
    )
    assert api("POST", "callers", {"user": "é@x"}).status_code == 409
    assert api("PATCH", "callers/é@x", {"ip": "::ffff:192.0.2.1"}).json()["asn"] == 64500
    assert [each["user"] for each in api.results("callers", search="192.0.")] == ["é@x"]
    assert api("PUT", "callers/é@x", {"country": "FR"}).json()["asn"] is None
    assert api("PUT", "callers/é@x", {"user": "other"}).status_code == 400
    assert api("DELETE", "callers/é@x").status_code == 204
    assert {
        api(method, "callers/é@x", {}).status_code for method in ("GET", "PATCH", "DELETE")
    } == {404}


def test_a_services_id_travels_in_the_query(api):
    url = "https://a.example/x?y=1&z=/"
    assert api("PUT", "services", {"category": "cdn"}, service=url).status_code == 201
    assert api("PATCH", "services", {"provider": "A"}, service=url).status_code == 200
    assert api("GET", "services", service=url).json()["category"] == "cdn"
    assert [each["service"] for each in api.results("services", search="CDN")] == [url]
    assert api("DELETE", "services").status_code == 400
    assert api("DELETE", "services", service=url).status_code == 204
    assert api.results("services") == []


def test_regions_list_their_members_and_sensitive_services(api, demo_site):
    regions = api.results("regions")
    [nairobi] = [each for each in regions if "demo-nairobi-2" in each["members"]]
    assert nairobi["name"] == "Nairobi"
    assert "https://mirror-london.demo.example/" in nairobi["sensitive_services"]
    assert nairobi["sensitivity"] == len(nairobi["sensitive_services"]) / demo_site["services"]
    assert sum(len(each["members"]) for each in regions) == demo_site["callers"]
    first = api("GET", "regions", limit=1).json()
    assert first["results"] + api.client.get(first["next"]).json()["results"] == regions[:2]


def test_an_answer_takes_one_query(api, demo_site, django_assert_num_queries):
    api.results("service-recommendations", user="demo-tokyo-1")
    with django_assert_num_queries(1):
        assert len(api.results("service-recommendations", user="demo-tokyo-2", limit=3)) == 3


def test_a_geoip_database_places_an_address(settings, tmp_path, demo_site, ranking):
    database = MMDBWriter(ip_version=4)
    database.insert_network(IPSet(["192.0.2.0/24"]), {"country": {"iso_code": "JP"}})
    database.to_db_file(str(tmp_path / "country.mmdb"))
    assert ranking("basis", ip="192.0.2.5")[0][1] == "service"
    settings.GEOIP_DATABASES = [tmp_path / "country.mmdb"]
    assert ranking(ip="192.0.2.5") == ranking(country="JP") != ranking(country="BR")
    assert ranking(ip="192.0.2.5", country="BR") == ranking(country="BR")
    assert ranking("basis", ip="2001:db8::1")[0][1] == "service"


def test_locations_are_read_as_people_write_them():
    assert set(map(parse_country, ["gb", "UK", "GBR", " united  kingdom"])) == {"GB"}
    assert set(map(parse_asn, ["3", "as3", "AS3 3M Company", "3.0"])) == {3}
    assert Location(parse_ip("[2001:DB8:0A::1]")).prefixes() == [
        "2001:db8:a::/48",
        "2001:db8::/32",
        "2001::/16",
    ]
    assert Location("192.0.2.9").prefixes() == ["192.0.2.0/24", "192.0.0.0/16", "192.0.0.0/8"]
