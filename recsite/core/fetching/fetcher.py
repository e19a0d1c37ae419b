"""The only module that fetches from the web, so that every request meets the same limits."""

import math
import re
import socket
import ssl
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from email.message import Message
from functools import cached_property
from http.client import HTTPException
from urllib.parse import urljoin

import certifi
import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.util import Retry, Url, parse_url

from recsite.core import limits
from recsite.core.fetching.errors import (
    DisallowedError,
    FetchError,
    RefusedError,
    SignInError,
    SlowDownError,
    UnreachableError,
    shown,
    shown_with_query,
)
from recsite.core.fetching.guard import Networks, is_reachable
from recsite.core.fetching.robots import PRODUCT_TOKEN, Robots

USER_AGENT = f"{PRODUCT_TOKEN}/1.0 (related posts)"
REDIRECTS = (301, 302, 303, 307, 308)
# Where Ghost, WordPress and Blogger send a reader who may not see a page.
_SIGN_IN = re.compile(r"/private/\?r=|/wp-login\.php|/blogin\.g")


@dataclass
class Response:
    url: str  # After redirects.
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def charset(self) -> str | None:
        message = Message()
        message["content-type"] = self.headers.get("content-type", "")
        return message.get_content_charset()

    def require_ok(self) -> Response:
        if self.status != 200:
            kind = RefusedError if self.status < 500 else UnreachableError
            raise kind(f"{shown(self.url)} answered with HTTP status {self.status}.")
        return self


class Fetcher:
    """One visit to a site, a request at a time.

    `on_wait` is called before each request and through each pause, and may raise to end the visit.
    With `was_just_here`, a crawl delay holds before the first request too.
    """

    def __init__(
        self,
        allowed: Networks = (),
        on_wait: Callable[[], None] = lambda: None,
        was_just_here: bool = False,
    ) -> None:
        self._allowed, self._on_wait = allowed, on_wait
        self._began = time.monotonic() if was_just_here else -math.inf
        self._robots: dict[str, Robots] = {}
        self._failures: dict[str, FetchError] = {}
        self._last_request: dict[str, float] = {}

    def get(
        self, url: str, headers: Mapping[str, str] | None = None, keyed: bool = False
    ) -> Response:
        """`keyed` is for an API that the owner gave us a key to: robots.txt is not for that."""
        for _ in range(limits.FETCH_REDIRECTS + 1):
            target = _parse(url)
            if not keyed:
                self._obey_robots(target)
            response = self._request_patiently(target, headers or {})
            if response.status not in REDIRECTS or "location" not in response.headers:
                return response
            asked, url = url, _follow(url, response.headers["location"])
            if _SIGN_IN.search(url):
                raise SignInError(f"{shown(asked)} asks its readers to sign in.")
        raise FetchError(f"{shown(url)} redirects more than {limits.FETCH_REDIRECTS} times.")

    def sitemaps(self, url: str) -> list[str]:
        """Those that the site's robots.txt names."""
        return self._robots_of(_parse(url)).sitemaps

    def may_get(self, url: str) -> bool:
        target = _parse(url)
        return self._robots_of(target).allows(target.url)

    def _obey_robots(self, target: Url) -> None:
        robots = self._robots_of(target)
        if not robots.allows(target.url):
            raise DisallowedError(
                f"The site's robots.txt does not let Recsite fetch {shown_with_query(target.url)}."
                " If the site is public, allow the user agent Recsite there."
            )
        host = str(target.netloc)
        self._pause(
            host, self._last_request.get(host, self._began) + robots.delay - time.monotonic()
        )
        self._last_request[host] = time.monotonic()

    def _robots_of(self, target: Url) -> Robots:
        """As RFC 9309 has it, a missing file allows everything and a failing one nothing."""
        url = f"{target.scheme}://{target.netloc}/robots.txt"
        if url in self._failures:
            raise self._failures[url]
        if url not in self._robots:
            try:
                response = self.get(url, keyed=True)
                if response.status >= 500:
                    response.require_ok()
                rules = response.body[: limits.ROBOTS_BYTES] if response.status == 200 else b""
            except SignInError:
                rules = b""
            except FetchError as error:
                self._failures[url] = error
                raise
            self._robots[url] = Robots(rules)
        return self._robots[url]

    def _request_patiently(self, target: Url, headers: Mapping[str, str]) -> Response:
        for _ in range(3):
            response = self._request(target, headers)
            if response.status not in (429, 503):
                return response
            try:
                seconds = Retry().parse_retry_after(response.headers.get("retry-after", ""))
            except urllib3.exceptions.InvalidHeader, ValueError, OverflowError:
                if response.status == 503:
                    return response
                seconds = 10 * limits.FETCH_PAUSE_SECONDS
            self._pause(str(target.host), seconds)
        raise SlowDownError(str(target.host), max(seconds, limits.FETCH_PAUSE_SECONDS))

    def _pause(self, host: str, seconds: float) -> None:
        if seconds > limits.FETCH_PAUSE_SECONDS:
            raise SlowDownError(host, seconds)
        while seconds > 0:
            time.sleep(min(seconds, 1))
            seconds -= 1
            self._on_wait()

    def _request(self, target: Url, headers: Mapping[str, str]) -> Response:
        self._on_wait()
        host = str(target.host).strip("[]")
        port = target.port or (443 if target.scheme == "https" else 80)
        ends = time.monotonic() + limits.FETCH_SECONDS
        try:
            with self._connect(host, port) as plain, plain.dup() as handle:
                # A timeout starts again with each byte, so only cutting the line stops a trickle.
                cutter = threading.Timer(ends - time.monotonic(), _cut, [handle])
                cutter.start()
                try:
                    response = self._exchange(plain, host, port, target, headers)
                finally:
                    cutter.cancel()
        except (OSError, HTTPException, urllib3.exceptions.HTTPError, ValueError) as error:
            if time.monotonic() < ends:
                cause = f"{shown(target.url)} could not be fetched: {error}"
                raise UnreachableError(cause) from error
        if time.monotonic() >= ends:
            raise UnreachableError(f"{shown(target.url)} took over {limits.FETCH_SECONDS} seconds.")
        return response

    def _connect(self, host: str, port: int) -> socket.socket:
        """Connects to the very address that was checked, so a second look-up cannot change it."""
        found = [
            str(each[4][0]) for each in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        ]
        reachable = [address for address in found if is_reachable(address, self._allowed)]
        if not reachable:
            raise RefusedError(
                f"{host} is a private address. To fetch from it, add its network to "
                "RECSITE_FETCH_ALLOW."
            )
        for address in reachable[:-1][:2]:
            with suppress(OSError):
                return socket.create_connection((address, port), limits.FETCH_SECONDS / 6)
        return socket.create_connection((reachable[-1], port), limits.FETCH_SECONDS / 2)

    def _exchange(
        self, plain: socket.socket, host: str, port: int, target: Url, headers: Mapping[str, str]
    ) -> Response:
        secure = target.scheme == "https"
        kind = HTTPSConnection if secure else HTTPConnection
        with closing(kind(host, port, timeout=limits.FETCH_SECONDS)) as connection:
            connection.sock = (
                self._tls.wrap_socket(plain, server_hostname=host) if secure else plain
            )
            sent = {"User-Agent": USER_AGENT, "Accept": "*/*", "Accept-Encoding": "gzip", **headers}
            connection.request("GET", target.request_uri, headers=sent, preload_content=False)
            with connection.getresponse() as reply:
                too_long = (reply.length_remaining or 0) > limits.FETCH_BYTES
                body = bytearray()
                while not too_long and (chunk := reply.read(1 << 20)):
                    body += chunk
                    too_long = len(body) > limits.FETCH_BYTES
        if too_long:
            raise FetchError(
                f"{shown(target.url)} is larger than {limits.FETCH_BYTES // limits.MB} MB."
            )
        return Response(target.url, reply.status, reply.headers, bytes(body))

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        context.load_verify_locations(certifi.where())  # Python on a Mac may have no others.
        return context


def _parse(url: str) -> Url:
    with suppress(urllib3.exceptions.LocationParseError):
        target = parse_url(url)
        if target.scheme in ("http", "https") and target.host:
            return target._replace(auth=None, fragment=None)
    raise FetchError(f"{shown(url)} is not an http or https address.")


def _follow(url: str, location: str) -> str:
    try:
        # Headers are read as Latin-1, but servers send UTF-8.
        return urljoin(url, location.encode("latin-1").decode(errors="replace"))
    except ValueError as error:
        raise FetchError(f"{shown(url)} redirects to something that is not an address.") from error


def _cut(handle: socket.socket) -> None:
    with suppress(OSError):
        handle.shutdown(socket.SHUT_RDWR)
