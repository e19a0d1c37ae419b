"""Asking many servers at once whether they are up. Only a status line is read."""

import asyncio
import re
import socket
import ssl
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import cache
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

import certifi

from recommender.services import limits
from recommender.services.constants import is_sign_of_life
from recsite.core.fetching.guard import Networks, is_reachable

USER_AGENT = "Recsite/1.0 (health check)"
HEAD_NOT_SUPPORTED = (405, 501)
ADDRESSES_TRIED = 3
PRIVATE = "Its address is private. To check it, add its network to RECSITE_FETCH_ALLOW."


class Target(NamedTuple):
    url: str
    has_check_path: bool


class Outcome(NamedTuple):
    ok: bool | None  # None if it was not checked
    seconds: float | None = None
    detail: str = ""


def check_all(targets: Sequence[Target], allowed: Networks) -> list[Outcome]:
    # `asyncio.run` would wait for look-ups that hang, where closing the loop does not.
    with closing(asyncio.new_event_loop()) as loop:
        loop.set_default_executor(ThreadPoolExecutor(limits.CHECKS_AT_ONCE))
        return loop.run_until_complete(_check_all(targets, allowed, _tls()))


async def _check_all(
    targets: Sequence[Target], allowed: Networks, tls: ssl.SSLContext
) -> list[Outcome]:
    slots = asyncio.Semaphore(limits.CHECKS_AT_ONCE)

    async def check(target: Target) -> Outcome:
        try:
            async with slots, asyncio.timeout(limits.CHECK_SECONDS):
                return await _check(target, allowed, tls)
        except (OSError, ValueError) as error:
            return Outcome(False, detail=_reason(error))

    return await asyncio.gather(*map(check, targets))


async def _check(target: Target, allowed: Networks, tls: ssl.SSLContext) -> Outcome:
    url, loop = urlsplit(target.url), asyncio.get_running_loop()
    found = await loop.getaddrinfo(url.hostname, None, type=socket.SOCK_STREAM)
    addresses = [str(each[4][0]) for each in found if is_reachable(str(each[4][0]), allowed)]
    if not addresses:
        return Outcome(None, detail=PRIVATE)
    for method in ("HEAD", "GET"):
        start = time.perf_counter()
        status = await _status(method, url, addresses[:ADDRESSES_TRIED], tls)
        if status not in HEAD_NOT_SUPPORTED:
            break
    if is_sign_of_life(status, target.has_check_path):
        return Outcome(True, time.perf_counter() - start)
    return Outcome(False, detail=f"HTTP {status}")


async def _status(method: str, url: SplitResult, addresses: list[str], tls: ssl.SSLContext) -> int:
    reader, writer = await _connect(addresses, url.port or (443 if url.scheme == "https" else 80))
    try:
        if url.scheme == "https":
            await writer.start_tls(tls, server_hostname=url.hostname)
        path = (url.path or "/") + (f"?{url.query}" if url.query else "")
        headers = f"Host: {url.netloc}\r\nUser-Agent: {USER_AGENT}\r\nConnection: close\r\n"
        writer.write(f"{method} {path} HTTP/1.1\r\n{headers}\r\n".encode())
        line = await reader.readline()
    finally:
        writer.transport.abort()
    if not (match := re.match(rb"HTTP/1\.\d (\d{3})", line)):
        raise ValueError("It gave no HTTP answer")
    return int(match[1])


async def _connect(
    addresses: list[str], port: int
) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """To the very addresses that the guard passed, so that no second look-up can change them."""
    for address in addresses[:-1]:
        with suppress(OSError):
            async with asyncio.timeout(limits.CHECK_SECONDS / (ADDRESSES_TRIED + 1)):
                return await asyncio.open_connection(address, port)
    return await asyncio.open_connection(addresses[-1], port)


@cache
def _tls() -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


def _reason(error: Exception) -> str:
    match error:
        case TimeoutError():
            return f"No answer within {limits.CHECK_SECONDS:g} s"
        case socket.gaierror():
            return "Its host name was not found"
        case ConnectionRefusedError():
            return "Connection refused"
        case ssl.SSLCertVerificationError():
            return f"Bad certificate: {error.verify_message}"
    return str(error) or type(error).__name__
