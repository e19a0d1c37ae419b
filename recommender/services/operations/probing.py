"""Timing real HTTP calls from this machine."""

import ssl
import string
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from http.client import HTTPException
from typing import NamedTuple
from urllib import request
from urllib.error import HTTPError
from urllib.parse import quote, urlsplit

from recommender.services import limits
from recommender.services.constants import is_sign_of_life
from recsite.core.errors import UserError
from recsite.core.ids import id_fault
from recsite.core.limits import KB

NETWORK_ERRORS = (OSError, HTTPException, ValueError)


class Target(NamedTuple):
    service: str
    url: str
    # False for a mirror's root, which it may refuse to list.
    must_exist: bool = True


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


def probe(targets: Sequence[Target], count: int, timeout: float) -> Iterator[Call]:
    """Services take turns, so that a passing slowdown here falls on all of them alike."""
    opener = http_opener()
    for _ in range(count):
        for target in targets:
            started = datetime.now(UTC)
            try:
                yield Call(target.service, _seconds_to_fetch(opener, target, timeout), started)
            except NETWORK_ERRORS as error:
                yield Call(target.service, None, started, reason(error))


def http_opener() -> request.OpenerDirector:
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


def _seconds_to_fetch(opener: request.OpenerDirector, target: Target, timeout: float) -> float:
    """A new connection, any redirects, and the body up to a limit."""
    parts = urlsplit(target.url)
    path, query = (quote(part, safe=string.punctuation) for part in (parts.path, parts.query))
    host = parts.netloc.encode("idna").decode()
    address = parts._replace(netloc=host, path=path, query=query).geturl()
    start, wanted = time.perf_counter(), limits.PROBE_BYTES
    try:
        response = opener.open(address, timeout=timeout)
    except HTTPError as error:
        if error.code < 400 or not is_sign_of_life(error.code, target.must_exist):
            raise
        response = error
    with response:
        while wanted and (chunk := response.read1(min(wanted, 64 * KB))):
            wanted -= len(chunk)
            if time.perf_counter() - start > timeout:
                raise TimeoutError("timed out")
        if wanted and response.length:
            raise HTTPException("the answer was cut short")
    return round(time.perf_counter() - start, 6)


def reason(error: Exception) -> str:
    if isinstance(error, HTTPError):
        return f"HTTP {error.code}"
    return str(getattr(error, "reason", error)) or type(error).__name__
