import pytest
from django.core.management import CommandError

from recommender.services.models import Measurement

JMETER = """\
timeStamp,elapsed,label,responseCode,success,URL,Latency,Connect
1746000000000,2400,A,200,true,https://a.test/,40,10
1746000001000,300,B,200,true,https://b.test/,90,30
1746000002000,5,B,Non HTTP response code: java.net.ConnectException,false,https://b.test/,0,0
1746000003000,3,Script,200,true,null,0,0
"""


@pytest.fixture
def load(command, write):
    def run(content, *options):
        command("import_measurements", write(content), "--user=u", "--no-rebuild", *options)
        return list(Measurement.objects.order_by("pk").values_list("response_time", flat=True))

    return run


def with_column(header, *cells):
    return f"url,time_total,{header}\n" + "".join(f"s,0.5,{cell}\n" for cell in cells)


@pytest.mark.parametrize(
    ("header", "worked", "failed"),
    [
        ("http_code", 200, "000"),
        ("http_code", 301, 0),
        ("Status", "200 OK", "503 Service Unavailable"),
        ("antwort", 200, 404),
        ("result", "OK", "timeout"),
        ("error", "", "connection refused"),
        ("failed", "false", "true"),
        ("exitcode", 0, 28),
    ],
)
def test_an_outcome_whose_meaning_is_certain_is_read(load, header, worked, failed):
    assert load(with_column(header, worked, failed)) == [0.5, None]


@pytest.mark.parametrize(
    ("header", "cells"), [("status", [0, 1]), ("grpc_code", [0, 14]), ("x", ["true", "false"])]
)
def test_an_outcome_in_doubt_stops_the_import(load, header, cells):
    with pytest.raises(CommandError, match=f"--column (ok|error)={header} if it is"):
        load(with_column(header, *cells))
    assert load(with_column(header, *cells), "--ignore-column", header) == [0.5, 0.5]


@pytest.mark.parametrize(
    ("header", "cells"),
    [("bytes", [200, 404]), ("state", ["OH", "TX"]), ("time_connect", [0.1, 0.2])],
)
def test_other_columns_do_not_stop_an_import(load, header, cells):
    assert load(with_column(header, *cells)) == [0.5, 0.5]


def test_a_jmeter_log_gives_each_requests_whole_time(load):
    assert load(JMETER) == [2.4, 0.3, None]


@pytest.mark.parametrize("header", ["latency_ms,total_ms", "time,ok"])
def test_a_response_time_in_doubt_is_asked_about(load, header):
    content, chosen = f"url,{header}\ns,1,1\n", header.split(",")[0]
    with pytest.raises(CommandError, match=f"--column response_time={chosen} "):
        load(content)
    assert load(content, "--column", f"response_time={chosen}", "--unit", "ms") == [0.001]


def test_a_row_of_units_is_followed(load):
    assert load("url,response_time\n,ms\ns,20\nTotal,20\n") == [0.02]


def test_times_may_carry_their_own_units(load):
    cells = ["120.5 ms", "1.5s", "250 µs", "４０ms", "77"]
    stored = load("url,ping\n" + "".join(f"s,{cell}\n" for cell in cells))
    assert stored == pytest.approx([0.1205, 1.5, 0.00025, 0.04])


@pytest.mark.parametrize(
    "column", [("message", "", "Connection refused"), ("rc", 0, 7), ("x", 0, 1)]
)
def test_a_column_that_may_mark_failures_is_offered_as_the_error(load, column):
    with pytest.raises(CommandError, match=f"--column error={column[0]}"):
        load(with_column(*column))
