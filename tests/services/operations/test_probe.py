"""Every address here is a server that the test starts on loopback."""

import json
import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import requests
from django.core.management import CommandError

from recommender.services.operations.probed_site import ProbedSite, SiteError
from recsite.core.errors import UserError
from tests.real_site import RealSite, wait_for


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers["Authorization"]))
        time.sleep(0.1 if self.path == "/slow" else 0)
        self.send_response(
            500 if self.path in self.server.broken else 302 if self.path == "/moved" else 200
        )
        self.send_header("Location", "/slow")
        self.send_header("Content-Length", {"/short": 99, "/drip": 99}.get(self.path, 2))
        self.end_headers()
        with suppress(OSError):
            for _ in range(40 if self.path == "/drip" else 1):
                self.wfile.write(b"ok")
                time.sleep(0.05 if self.path == "/drip" else 0)

    def do_POST(self):
        self.server.posted = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.path = "/moved"
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as running:
        running.url, running.seen = f"http://127.0.0.1:{running.server_port}", []
        running.broken = {"/broken"}
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


def test_calls_are_timed_in_turns_and_import_as_they_are(command, write, server):
    urls = [f"{server.url}/{path}" for path in ("moved", "é f", "broken")]
    printed = command("probe", *urls, "--user", "office", "--count", 2)
    assert printed.out.startswith("user,service,response_time,ok,timestamp\n")
    assert [row["service"] for row in printed.rows] == urls * 2
    assert float(printed.rows[0]["response_time"]) >= 0.1
    assert (printed.rows[2]["response_time"], printed.rows[2]["ok"]) == ("", "false")
    assert "broken failed: HTTP 500" in printed.err
    command("import_measurements", write(printed.out))
    assert {
        row["service"] for row in command("recommend_services", "--user", "office").rows
    } == set(urls[:2])


@pytest.mark.parametrize(("path", "reason"), [("short", "cut short"), ("drip", "timed out")])
def test_an_unfinished_answer_is_a_failure(command, server, path, reason):
    printed = command(
        "probe", f"{server.url}/{path}", "--user", "a", "--count", 1, "--timeout", 0.5
    )
    assert printed.rows[0]["ok"] == "false"
    assert reason in printed.err


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("127.0.0.1/x", "not an http"),
        ("http://a:b@127.0.0.1/", "password"),
        ("http://127.0.0.1/" + "x" * 255, "longer"),
    ],
)
def test_a_bad_url_stops_it_before_any_call(command, server, url, cause):
    with pytest.raises(CommandError, match=cause):
        command("probe", server.url, url, "--user", "a")
    assert server.seen == []


def test_the_key_is_needed_first_and_follows_no_redirect(command, server, monkeypatch):
    arguments = "probe", server.url, "--user", "a", "--count", 1, "--send", server.url
    monkeypatch.delenv("RECSITE_KEY", raising=False)
    with pytest.raises(CommandError, match="RECSITE_KEY"):
        command(*arguments)
    monkeypatch.setenv("RECSITE_KEY", "secret")
    with pytest.raises(CommandError, match="did not take the measurements"):
        command(*arguments)
    assert server.seen == [("/", None), ("/moved", "Bearer secret"), ("/slow", None)]


def test_rows_wait_for_a_site_that_is_away_and_a_refused_key_ends_it(command, server, monkeypatch):
    answers, sent = iter([SiteError("away"), "", "", UserError("Revoked")]), []

    def send(_, rows):
        sent.append(len(rows))
        if isinstance(answer := next(answers), Exception):
            raise answer
        return answer

    monkeypatch.setattr(ProbedSite, "send", send)
    monkeypatch.setenv("RECSITE_KEY", "secret")
    with pytest.raises(CommandError, match="Revoked"):
        command("probe", server.url, "--user", "a", "--send", server.url, "--every", 0.1)
    assert sent == [3, 6, 3, 3]


def test_it_needs_no_database(tmp_path, server):
    site = RealSite(tmp_path)
    assert site.run("probe", server.url, "--user", "a").stdout.count("true") == 3
    assert not site.data.exists()


@pytest.mark.slow
def test_an_engineer_probes_imports_and_chooses_a_mirror(real_site, page, server, write):
    site, (slow, fast) = (
        real_site.serve("--workers", 1),
        (f"{server.url}/{p}" for p in ("slow", "fast")),
    )
    site.env["RECSITE_KEY"] = site.key
    site.run("probe", slow, fast, "--user", "office", "--category", "mirror", "--send", site.url)
    assert (
        site.api("GET", "service-recommendations", user="office", category="mirror").json()[
            "results"
        ][0]["service"]
        == fast
    )

    site.sign_in(page)
    page.get_by_role("link", name="Import measurements").first.click()
    table = f"user,service,latency_ms,country\nbranch,{slow},20,JP\nbranch,{fast},900,JP\n"
    page.set_input_files("[name=file]", write(table, "branch.csv"))
    page.get_by_role("button", name="Import").click()
    page.get_by_text("Done").first.wait_for(timeout=90_000)

    page.get_by_role("link", name="Go to Try it").click()
    page.fill("[name=user]", "branch")
    page.get_by_role("button", name="Rank services").click()
    page.locator("#ranking tbody a").first.click()
    page.wait_for_function("Chart.getChart('ranges')?.data.labels.length === 2")
    assert slow in page.content()

    page.get_by_role("link", name="Regions").click()
    page.get_by_role("link", name="JP", exact=True).click()
    page.fill("[name=name]", "Tokyo branch")
    page.get_by_role("button", name="Save the name").click()
    page.get_by_role("link", name="Tokyo branch", exact=True).wait_for()


@pytest.mark.slow
def test_a_running_probe_moves_its_countrys_downloads(real_site, server):
    real_site.env |= {"RECSITE_TRUSTED_PROXIES": "127.0.0.1", "RECSITE_FETCH_ALLOW": "127.0.0.1"}
    site = real_site.serve("--workers", 1)
    for name in ("slow", "fast"):
        details = {"url": f"{server.url}/{name}", "category": "mirror"}
        site.api("PUT", "services", details, service=name).raise_for_status()
    site.api("PUT", "categories/mirror", {"public": True}).raise_for_status()

    def all_go_to(name):
        asking = {"headers": {"CF-IPCountry": "JP"}, "allow_redirects": False, "timeout": 60}
        urls = {requests.get(f"{site.url}/go/mirror", **asking).next.url for _ in range(8)}
        return urls == {f"{server.url}/{name}"}

    def states():
        return {
            row["state"] for row in site.api("GET", "categories/mirror/health").json()["results"]
        }

    site.env["RECSITE_KEY"] = site.run("create_key", "tokyo", "--scope", "probe").stdout.strip()
    options = "--category", "mirror", "--country", "JP", "--send", site.url, "--every", 1
    with site.start("probe", "--user", "tokyo", *options, stdout=subprocess.DEVNULL) as probe:
        try:
            wait_for(lambda: states() == {"up"}, pause=0.5)
            wait_for(lambda: all_go_to("fast"))
            server.broken.add("/fast")
            wait_for(lambda: all_go_to("slow"))
            server.broken.clear()
            wait_for(lambda: all_go_to("fast"))
        finally:
            probe.terminate()
