import io
import zipfile

import openpyxl
import pytest
from django.core.management import CommandError

from recommender.services.constants import SERVICES
from recommender.services.importing import demo
from recommender.services.models import Caller, Measurement, Service
from recsite.core import domains
from recsite.core.management.output import write_table

HEADER = "user,service,response_time\n"
PUBLISHED = {
    ("0", "1", 0.245),
    ("0", "2", 20.078),
    ("1", "0", 2.023),
    ("1", "1", 0.342),
    ("1", "2", 0.539),
}
USER_LIST = (
    "[User ID]\t[IP Address]\t[Country]\t[IP No.]\t[AS]\t[Latitude]\t[Longitude]\n"
    "==========\t\t\t\t\t\t\n"
    "0\t192.0.2.1\tUnited States\t1\tAS64496 Example, Inc.\t38\t-97\n"
)
SERVICE_LIST = (
    "[Service ID]\t[WSDL Address]\t[Service Provider]\t[IP Address]\t[Country]\t[AS]\n"
    "==========\t\t\t\t\t\n"
    "1\thttp://a.example/é?wsdl\ta.example\tnull\tCosta rica\tnull\n"
).encode("cp1252")


@pytest.fixture
def load(command, write):
    def run(content, *options, name="calls.csv"):
        return command("import_measurements", write(content, name), *options, "--no-rebuild").err

    return run


def stored(*fields):
    names = "caller__public_id", "service__public_id", *(fields or ["response_time"])
    return set(Measurement.objects.values_list(*names))


def workbook(rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "unit"),
    [
        ("0,245,20078\n2023,342,539\n", "ms"),
        ("0\t245\t20078\t\n2023\t342\t539\t\n", "ms"),
        ("  0  245 20078\n2023  342   539\n", "ms"),
        ("Response times;;\n\n0;0,245;20,078\n2,023;0,342;0,539\n;;\n", "s"),
        (",0,1,2\n0,,245,20078\n1,2023,342,539\n", "ms"),
        ("User,0,1,2\n0,n/a,245,20078\n1,2023,342,539\n", "ms"),
        (workbook([[0, 245, 20078], [2023, 342, 539]]), "ms"),
    ],
    ids=["commas", "tabs", "spaces", "title", "numbered", "named", "workbook"],
)
def test_in_the_published_matrix_zero_is_no_measurement(load, content, unit):
    load(content, "--unit", unit)
    assert stored() == PUBLISHED


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("1,2\n3,4\n", [], "is a matrix, which does not say its unit"),
        ("user,service,latency\na,s,5\n", [], "'latency' of calls.csv does not say its unit"),
        (HEADER + "a,s,245\n", [], "245, may not be in seconds"),
        ("user,service,rt_ms\na,s,5\n", ["--unit", "s"], "contradicts --unit s"),
        ("service,response_time\ns,1\n", [], "Say whose it is with --user"),
        (HEADER + "a,s,1\n", ["--user", "b"], "does not take --user"),
        ("user,service,colour\na,s,1\n", [], "no response_time or throughput column"),
        ("user,thing,rt\n1,2,3\n", ["--unit", "s"], "has no service column"),
        ("0,1,0.2\n0,2,0.3\n1,1,0.4\n1,2,0.5\n", ["--unit", "s"], "Add a header"),
        ("1,2\n,\n3,4\n", ["--unit", "s"], "line 2 is empty"),
        ("1,234;2\n3;4\n", ["--unit", "s"], "can be read in two ways"),
        (HEADER + "a,s,slow\n", [], "No row of calls.csv was understood"),
    ],
)
def test_a_doubtful_file_names_the_cause_and_stores_nothing(load, content, options, cause):
    with pytest.raises(CommandError, match=cause):
        load(content, *options)
    assert not Measurement.objects.exists()


@pytest.mark.parametrize(
    ("heading", "cell", "options", "expected"),
    [
        ("latency_ms", "245", [], (0.245, None)),
        ("Response Time (ms)", "245", [], (0.245, None)),
        ("latency", "245", ["--unit", "ms"], (0.245, None)),
        ("response_time", "245", ["--unit", "s"], (245, None)),
        ("throughput", "245", ["--unit", "ms"], (None, 245)),
        ("Throughput (Mbit/s)", "2", [], (None, 2_000)),
        ("speed MB/s", "2", [], (None, 16_000)),
    ],
)
def test_units_are_followed(load, heading, cell, options, expected):
    load(f"Caller,Endpoint,{heading}\na,s,{cell}\n", *options)
    assert stored("response_time", "throughput") == {("a", "s", *expected)}


def test_zeros_are_skipped_failures_kept_and_bad_rows_listed(load):
    report = load(
        "user,service,response_time,ok,ip\n"
        "a,zero,0,,\na,empty,,,\na,minus,-1,,\na,false,9,FALSE,\na,fine,1,yes,2001:DB8::1\n"
        "a,negative,-2,,\na,unsure,1,maybe,\na/b,slash,1,,\na,lost,1,,300.1.1.1\n"
    )
    assert stored("response_time", "ok") == {
        ("a", "minus", None, False),
        ("a", "false", None, False),
        ("a", "fine", 1, True),
    }
    assert "3 stored, 0 unchanged, 2 skipped, 4 rejected" in report
    assert all(f"line {line}:" in report for line in (7, 8, 9, 10))
    assert Caller.objects.get().ip == "2001:db8::1"


def test_repeats_in_a_file_are_kept_and_importing_it_again_adds_none(load):
    content = "user,service,rt,time\na,s,1,\na,s,1,\na,s,2,\na,s,2,2999-01-01\n007,s,1,\n7,s,1,\n"
    assert "6 stored" in load(content)
    assert "0 stored, 6 unchanged" in load(content)


def test_a_log_that_has_grown_adds_only_its_new_rows(load):
    log = "service,response_time,timestamp\nhttps://a.example/,1,2024-05-01T10:00\n"
    load(log, "--user", "me")
    grown = log + "https://a.example/,1,2024-05-01T10:05\n"
    assert "1 stored, 1 unchanged" in load(grown, "--user", "me", "--category", "cdn")
    assert Service.objects.get().category == "cdn"


def test_wsdream_is_read_as_published(load):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("dataset1/readme.txt", "About this data set")
        files.writestr("dataset1/userlist.txt", USER_LIST)
        files.writestr("dataset1/wslist.txt", SERVICE_LIST)
        files.writestr("dataset1/rtMatrix.txt", "-1\t5.982\t\r\n")
        files.writestr("dataset1/tpMatrix.txt", "0.334\t17.543\t\r\n")
    load(archive.getvalue(), "--unit", "s", name="wsdream.zip")
    assert stored("response_time", "throughput") == {
        ("0", "0", None, None),
        ("0", "1", 5.982, None),
        ("0", "0", None, 0.334),
        ("0", "1", None, 17.543),
    }
    assert Caller.objects.values_list("ip", "asn", "country", "longitude").get() == (
        "192.0.2.1",
        64496,
        "US",
        -97,
    )
    described = Service.objects.values_list("url", "ip", "country").get(public_id="1")
    assert described == ("http://a.example/é?wsdl", "", "CR")


def test_the_real_lists_have_no_row_rejected(command, datasets):
    users, services = (datasets / "services" / name for name in ("userlist.txt", "wslist.txt"))
    done = command("import_measurements", "--users", users, "--services", services, "--no-rebuild")
    assert "6,162 stored, 0 unchanged, 0 skipped, 0 rejected" in done.err


def test_an_empty_cell_leaves_a_detail_as_it_was(command, write):
    for row in ("a,NA,1.5", "a,,2.5"):
        command("import_measurements", "--users", write(f"id,Country,lat\n{row}\n"), "--no-rebuild")
    assert Caller.objects.values_list("country", "latitude").get() == ("NA", 2.5)


def test_exports_read_back_as_they_were(command, write, load):
    def exported():
        texts = {name: io.StringIO() for name in domains.named(SERVICES).exports()}
        for name, rows in domains.named(SERVICES).exports().items():
            write_table(rows(), texts[name])
        return {name: text.getvalue() for name, text in texts.items()}

    demo.create()
    load(HEADER + "=cmd,-s,100.25\n", "--unit", "s")
    before = exported()
    details = (
        "--users",
        write(before["callers"], "u.csv"),
        "--services",
        write(before["services"], "s.csv"),
    )
    assert "\n0 stored" in load(before["measurements"], *details)
    for model in (Measurement, Caller, Service):
        model.objects.all().delete()
    load(before["measurements"], *details)
    lines = [
        {name: sorted(text.split("\n")) for name, text in each.items()}
        for each in (before, exported())
    ]
    assert lines[0] == lines[1]
