"""Timing real HTTP calls from this machine, and sending the rows to a site."""

import json
import ssl
import string
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib import request
from urllib.error import HTTPError
from urllib.parse import quote, urlsplit

from recommender.services import limits
from recsite.core.errors import UserError
from recsite.core.ids import id_fault
from recsite.core.limits import KB, MB

SEND_SECONDS = 60
NETWORK_ERRORS = (OSError, HTTPException, ValueError)


class Call(NamedTuple):
    service: str
    response_time: float | None
    timestamp: datetime
    failure: str = ""


def check_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_web = False
    if not is_web:
        raise UserError(f"{url!r} is not an http:// or https:// URL.")
    if parts.username or parts.password:
        raise UserError(f"The URL of {parts.hostname} holds a password, which would be stored.")
    if fault := id_fault(url, in_path=False):
        raise UserError(f"A service's id is its URL, and {url[:60]!r} {fault}.")
    return url


def probe(urls: Sequence[str], count: int, timeout: float) -> Iterator[Call]:
    """Services take turns, so that a passing slowdown here falls on all of them alike."""
    opener = _opener()
    for _ in range(count):
        for url in urls:
            started = datetime.now(UTC)
            try:
                yield Call(url, _seconds_to_fetch(opener, url, timeout), started)
            except NETWORK_ERRORS as error:
                yield Call(url, None, started, _reason(error))


def send(site: str, key: str, rows: list[dict[str, Any]]) -> None:
    body = json.dumps(rows, default=datetime.isoformat).encode()
    url = f"{site.rstrip('/').removesuffix('/api/v1')}/api/v1/measurements?unit=s"
    post = request.Request(url, body, {"Content-Type": "application/json"})
    # A redirect must not take the key to another host.
    post.add_unredirected_header("Authorization", f"Bearer {key}")
    try:
        with _opener().open(post, timeout=SEND_SECONDS) as response:
            if "stored" not in json.loads(response.read(MB)):
                raise ValueError("it did not answer as Recsite does")
    except NETWORK_ERRORS as error:
        raise UserError(f"{site} did not take the measurements: {_refusal(error)}") from None


def _opener() -> request.OpenerDirector:
    """For HTTP alone. Certificates are loaded here, so that no call is timed with that."""
    opener = request.OpenerDirector()
    opener.addheaders = [("User-Agent", "recsite-probe"), ("Accept", "*/*")]
    for handler in (
        request.ProxyHandler(),
        request.UnknownHandler(),
        request.HTTPHandler(),
        request.HTTPSHandler(context=ssl.create_default_context()),
        request.HTTPRedirectHandler(),
        request.HTTPDefaultErrorHandler(),
        request.HTTPErrorProcessor(),
    ):
        opener.add_handler(handler)
    return opener


def _seconds_to_fetch(opener: request.OpenerDirector, url: str, timeout: float) -> float:
    """A new connection, any redirects, and the body up to a limit."""
    parts = urlsplit(url)
    path, query = (quote(part, safe=string.punctuation) for part in (parts.path, parts.query))
    host = parts.netloc.encode("idna").decode()
    address = parts._replace(netloc=host, path=path, query=query).geturl()
    start, wanted = time.perf_counter(), limits.PROBE_BYTES
    with opener.open(address, timeout=timeout) as response:
        while wanted and (chunk := response.read1(min(wanted, 64 * KB))):
            wanted -= len(chunk)
            if time.perf_counter() - start > timeout:
                raise TimeoutError("timed out")
        if wanted and response.length:
            raise HTTPException("the answer was cut short")
    return round(time.perf_counter() - start, 6)


def _reason(error: Exception) -> str:
    if isinstance(error, HTTPError):
        return f"HTTP {error.code}"
    return str(getattr(error, "reason", error)) or type(error).__name__


def _refusal(error: Exception) -> str:
    if isinstance(error, HTTPError):
        with suppress(*NETWORK_ERRORS, KeyError, TypeError):
            return str(json.loads(error.read(MB))["detail"])
    return _reason(error)
