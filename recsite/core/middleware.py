import ipaddress
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import get_resolver
from django.utils.deprecation import MiddlewareMixin

from recsite.core import error_pages, limits
from recsite.core.api import problems
from recsite.core.errors import TooLargeError

Handler = Callable[[HttpRequest], HttpResponse]

PROBES = ("/healthz", "/readyz", "/metrics")
PATHS_REMEMBERED = 256


def client_address(request: HttpRequest) -> str:
    """The caller's address. A forwarding header counts only if a trusted proxy wrote it."""
    address = request.META.get("REMOTE_ADDR", "")
    # Each proxy appends its own caller, so only the right-hand end can be believed.
    for forwarded in reversed(request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")):
        if not _is_trusted(address) or _parse(forwarded.strip()) is None:
            break
        address = forwarded.strip()
    return address


def _parse(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def came_through_trusted_proxy(request: HttpRequest) -> bool:
    return _is_trusted(request.META.get("REMOTE_ADDR", ""))


def _is_trusted(text: str) -> bool:
    address = _parse(text) if settings.TRUSTED_PROXIES else None
    return address is not None and any(address in net for net in settings.TRUSTED_PROXIES)


def forwarding(get_response: Handler) -> Handler:
    """Behind a proxy, the scheme is the public one unless a trusted proxy says otherwise."""

    def middleware(request: HttpRequest) -> HttpResponse:
        meta = request.META
        scheme = meta.get("HTTP_X_FORWARDED_PROTO")
        if scheme in ("http", "https") and came_through_trusted_proxy(request):
            meta["wsgi.url_scheme"] = scheme
        elif settings.PUBLIC_URL:
            meta["wsgi.url_scheme"] = settings.PUBLIC_URL.partition(":")[0]
        return get_response(request)

    return middleware


def api_shortcut(get_response: Handler) -> Handler:
    """Call API views directly. They have no use for sessions, cookies or static files."""
    # Django tries the routes in turn, which takes a tenth of a quick request.
    resolve = lru_cache(PATHS_REMEMBERED)(get_resolver().resolve)

    def middleware(request: HttpRequest) -> HttpResponse:
        path = request.path_info
        try:
            is_upload = request.content_type == "multipart/form-data"
            _refuse_above(limits.UPLOAD_BYTES if is_upload else limits.REQUEST_BYTES, request)
            if path.startswith(settings.SESSIONLESS_PREFIXES):
                request.get_host()
            # A probe may come by address, under any host name.
            elif path not in PROBES:
                return get_response(request)
            match = request.resolver_match = resolve(path)
            response: Any = match.func(request, **match.kwargs)
            return response.render() if hasattr(response, "render") else response
        except Exception as error:
            return problems.describe(error).response()

    return middleware


def _refuse_above(limit: int, request: HttpRequest) -> None:
    length = request.META.get("CONTENT_LENGTH") or ""
    if length.isdecimal() and int(length) > limit:
        raise TooLargeError(f"The request is larger than {limit // limits.MB:,} MB.")


class GuardPages(MiddlewareMixin):
    """Keep strangers' uploads out, and put foreseen failures, such as an outage, into words."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        # The CSRF check saves a form's files to disk before any view has asked who sent them.
        try:
            if request.method == "POST" and not request.user.is_authenticated:
                _refuse_above(limits.ANONYMOUS_FORM_BYTES, request)
        except Exception as error:
            return self.process_exception(request, error)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        problem = problems.foreseen(error)
        return error_pages.page_for(problem) if problem else None
