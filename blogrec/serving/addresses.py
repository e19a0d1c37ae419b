"""When two web addresses mean the same post."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple
from urllib.parse import unquote, urlencode, urljoin, urlsplit, urlunsplit

from recsite.core.limits import URL_LENGTH

_TRACKING = re.compile(
    r"(?:(?:utm|mtm|pk|hsa|vero|oly)_\w*|mc_[ce]id|_hs(?:enc|mi)|_g[al]|mkt_tok|igshid|srsltid"
    r"|(?:fb|g|d|ms|tw|tt|y)clid|msclkid|[gw]braid|gad_\w+|ck_subscriber_id|ref_src)(?:=.*)?"
    r"|source=rss.*",
    re.IGNORECASE,
)
# These usually leave the page the same, but a site could use them to tell posts apart.
_DECORATION = re.compile(r"m=[01]|amp(?:=1?)?|(?:ref|source|share|showComment|replytocom)=.*")
_INDEX_PAGE = re.compile(r"/index\.(?:html?|php)$")
_STARTS_WITH_HOST = re.compile(
    r"(?:[\w-]+\.)+(?!(?:s?html?|php|aspx?|xml|md|js)\b)[a-z]{2,}(?::\d+)?(?:[/?]|$)", re.IGNORECASE
)
_LOCAL_HOST = re.compile(r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?::\d+)?")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff\\]")


class Address(NamedTuple):
    """What is left of a URL without its scheme, `www`, trailing slash and tracking parameters."""

    host: str
    place: str
    fragment: str

    @staticmethod
    @lru_cache(maxsize=1024)
    def of(url: str) -> Address:
        try:
            parts = urlsplit(url.strip() if "//" in url[:9] else f"//{url.strip()}")
        except ValueError:
            return Address("", url, "")
        kept = sorted(
            unquote(pair)
            for pair in parts.query.split("&")
            if pair and not _TRACKING.fullmatch(pair) and not _DECORATION.fullmatch(pair)
        )
        path = _INDEX_PAGE.sub("", unquote(parts.path)).rstrip("/")
        return Address(_plain_host(parts.netloc), f"{path}?{'&'.join(kept)}", parts.fragment)

    @property
    def key(self) -> int:
        """The place as a number to index. It leaves out the host, which may be an alias."""
        digest = blake2b(self.place.encode(errors="replace"), digest_size=8).digest()
        return int.from_bytes(digest, signed=True)

    @property
    def page(self) -> str:
        return self.host + self.place


def host_of(url: str) -> str:
    return Address.of(url).host


def blog_hosts(site_url: str, aliases: str) -> set[str]:
    return {*aliases.split(), host_of(site_url)} - {""}


def web_url(url: str, base: str = "") -> str:
    """An absolute http(s) URL without tracking parameters, or "" if `url` makes none."""
    url = url.strip()
    try:
        is_relative = base and url and not url.startswith(("http://", "https://"))
        parts = urlsplit(urljoin(base, url) if is_relative else url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            return ""
    except ValueError:
        return ""
    query = "&".join(pair for pair in parts.query.split("&") if not _TRACKING.fullmatch(pair))
    url = urlunsplit(parts._replace(netloc=parts.netloc.rpartition("@")[2], query=query))
    if " " in parts.netloc or _UNPRINTABLE.search(url) or len(url.encode()) > URL_LENGTH:
        return ""
    return url


def link_url(link: str, base: str = "") -> str:
    """Like `web_url`, for a post's address: one such as b.example/post/ lacks only its scheme."""
    link = link.strip()
    if _STARTS_WITH_HOST.match(link) or (base and link.startswith(f"{host_of(base)}/")):
        link = f"{base.partition('://')[0] if base else 'https'}://{link}"
    return web_url(link, base)


def off_localhost(url: str, site_url: str) -> str:
    """A site that was built by its generator's preview server links to that server."""
    host, site = host_of(url), host_of(site_url)
    if not _LOCAL_HOST.fullmatch(host) or not site:
        return url
    (name, _, port), (site_name, _, site_port) = host.rpartition(":"), site.rpartition(":")
    if _LOCAL_HOST.fullmatch(site) and (name == site_name or port == site_port):
        return url  # Both are this machine, so the link may be right.
    parts, home = urlsplit(url), urlsplit(site_url)
    folder = home.path.rstrip("/")
    path = parts.path if f"{parts.path}/".startswith(f"{folder}/") else folder + parts.path
    return urlunsplit((home.scheme, home.netloc, path, parts.query, parts.fragment))


def same_place(one: str, other: str) -> bool:
    """Whether two addresses differ at most in their hosts, and in what never changes a page."""
    return Address.of(one).place == Address.of(other).place


def with_query(url: str, **values: object) -> str:
    """Sets query parameters, and keeps the others as they are written."""
    parts = urlsplit(url)
    kept = [pair for pair in parts.query.split("&") if pair and pair.split("=")[0] not in values]
    return urlunsplit(parts._replace(query="&".join([*kept, urlencode(values)]), fragment=""))


def best_match(url: str, stored: Iterable[str], hosts: Collection[str] = ()) -> str | None:
    """The stored URL that `url` means. The blog answers to all of `hosts` alike."""
    stored = list(stored)
    if url in stored:
        return url
    wanted, ranked = Address.of(url), []
    for position, candidate in enumerate(stored):
        address = Address.of(candidate)
        same_host = address.host == wanted.host
        if address.place == wanted.place and (same_host or wanted.host in hosts):
            # Some blogs put a day's posts on one page, and tell them apart by fragment.
            fragment = 0 if address.fragment == wanted.fragment else 2 if address.fragment else 1
            ranked.append((not same_host, fragment, position, candidate))
    return min(ranked)[-1] if ranked else None


def _plain_host(netloc: str) -> str:
    host = netloc.rpartition("@")[2].lower().removesuffix(":80").removesuffix(":443").rstrip(".")
    if not host.isascii():
        try:
            host = host.encode("idna").decode()
        except UnicodeError:
            return host
    return host.removeprefix("www.")
