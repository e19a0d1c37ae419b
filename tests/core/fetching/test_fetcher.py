import gzip
import ssl
import time
from contextlib import closing, suppress
from ipaddress import ip_network

import pytest
import trustme

from recsite.core import limits
from recsite.core.fetching.errors import FetchError, SlowDownError
from recsite.core.fetching.fetcher import Fetcher
from recsite.core.fetching.guard import is_reachable
from tests.web_server import Reply, Web

ALLOWED = [ip_network("127.0.0.1/32")]


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.2",
        "10.1.2.3",
        "169.254.0.9",
        "100.64.0.1",
        "0.0.0.0",
        "::1",
        "::ffff:10.0.0.1",
        "fd00::1",
        "224.0.0.1",
    ],
)
def test_private_addresses_are_out_of_reach(address):
    assert not is_reachable(address, ALLOWED)


def test_public_and_allowed_addresses_are_in_reach():
    assert is_reachable("93.184.216.34", [])
    assert is_reachable("10.1.2.3", [ip_network("10.0.0.0/8")])


def test_https_needs_a_trusted_certificate_for_that_very_host(tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")

    def fetch(certified):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(certified).configure_cert(tls)
        with closing(Web(tls)) as web:
            web.routes["/"] = "Hello" * 99_999
            return Fetcher(ALLOWED).get(f"{web.url}/").body

    with pytest.raises(FetchError, match="certificate"):
        fetch("127.0.0.1")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    assert fetch("127.0.0.1") == b"Hello" * 99_999
    with pytest.raises(FetchError, match="mismatch"):
        fetch("other.example")


def test_loopback_is_refused_by_default_before_any_request(web):
    with pytest.raises(FetchError, match="RECSITE_FETCH_ALLOW"):
        Fetcher().get(web.url)
    assert web.requests == []


@pytest.mark.parametrize(
    ("location", "cause"),
    [
        ("http://127.0.0.2:PORT/", "private address"),
        ("ftp://127.0.0.1:PORT/", "not an http"),
        ("/", "redirects more"),
    ],
)
def test_each_redirect_is_checked(web, location, cause):
    location = location.replace("PORT", str(web.server.server_port))
    web.routes["/"] = Reply(status=302, headers={"Location": location})
    with pytest.raises(FetchError, match=cause):
        Fetcher(ALLOWED).get(web.url)


def test_robots_txt_holds_after_a_redirect_too(web):
    web.routes["/robots.txt"] = "User-agent: *\nDisallow: /*/secret$\n"
    web.routes["/"] = Reply(status=301, headers={"Location": "/a/secret"})
    with pytest.raises(FetchError, match=r"robots\.txt"):
        Fetcher(ALLOWED).get(web.url)
    assert web.requests == ["/robots.txt", "/"]


def test_nothing_is_fetched_while_robots_txt_fails(web):
    web.routes["/robots.txt"] = Reply(status=500)
    with pytest.raises(FetchError, match="500"):
        Fetcher(ALLOWED).get(web.url)
    assert web.requests == ["/robots.txt"]


def test_a_short_retry_after_is_waited_out(web, monkeypatch):
    pauses = []
    monkeypatch.setattr("recsite.core.fetching.fetcher.time.sleep", pauses.append)
    replies = iter([Reply(status=429, headers={"Retry-After": "7"}), Reply("ready")])
    web.routes["/"] = lambda _: next(replies)
    assert Fetcher(ALLOWED).get(web.url).body == b"ready"
    assert sum(pauses) == 7


def test_a_long_retry_after_ends_the_visit(web):
    web.routes["/"] = Reply(status=503, headers={"Retry-After": "7200"})
    with pytest.raises(SlowDownError) as raised:
        Fetcher(ALLOWED).get(web.url)
    assert raised.value.seconds == 7200


@pytest.mark.parametrize(
    "reply",
    [
        Reply(b"x" * 200_000),
        Reply(gzip.compress(b"x" * 9_000_000), headers={"Content-Encoding": "gzip"}),
    ],
)
def test_a_reply_that_is_too_large_is_refused(web, monkeypatch, reply):
    monkeypatch.setattr(limits, "FETCH_BYTES", 100_000)
    web.routes["/"] = reply
    with pytest.raises(FetchError, match="larger than"):
        Fetcher(ALLOWED).get(web.url)


def test_a_reply_that_is_cut_short_is_an_error(web):
    web.routes["/"] = Reply("half", headers={"Content-Length": 99})
    with pytest.raises(FetchError, match="could not be fetched"):
        Fetcher(ALLOWED).get(web.url)


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nX: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_trickle_is_cut_off(web, monkeypatch, start):
    def trickle(stream):
        with suppress(OSError):
            stream.write(start)
            while stream.write(b"x"):
                time.sleep(0.02)

    monkeypatch.setattr(limits, "FETCH_SECONDS", 0.4)
    web.routes["/"] = Reply(trickle)
    with pytest.raises(FetchError, match="took over"):
        Fetcher(ALLOWED).get(web.url)
