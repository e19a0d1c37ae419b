"""Where a request comes from."""

from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest

from recommender.services.operations import geoip
from recommender.services.serving.locations import Location, parse_ip
from recsite.core.middleware import came_through_trusted_proxy, client_address


def address(request: HttpRequest) -> str:
    return parse_ip(client_address(request))


def locate(request: HttpRequest) -> Location:
    return geoip.completed(Location(address(request)), _country_header(request))


def proxy_country(request: HttpRequest) -> str:
    """The client's country if a trusted proxy gave one, since the address alone would lose that."""
    return locate(request).country if _country_header(request) else ""


def storable_address(request: HttpRequest) -> str:
    """A loopback address says nothing of where a caller is: it may be an untrusted proxy's."""
    return "" if ip_address(own := address(request)).is_loopback else own


def note_on_address(request: HttpRequest) -> dict[str, str]:
    """For an answer to `ip=me`, if that told us no place."""
    own = ip_address(address(request))
    if own.is_global or locate(request).country:
        return {}
    kind = (
        "a loopback address, which is never stored and"
        if own.is_loopback
        else "a private address, which"
    )
    return {
        "note": f"`me` is {own}, {kind} says nothing of the country. Give a country or, behind a"
        " proxy, name the proxy in RECSITE_TRUSTED_PROXIES."
    }


def _country_header(request: HttpRequest) -> str:
    name = f"HTTP_{settings.COUNTRY_HEADER.upper().replace('-', '_')}"
    return (
        request.META[name] if name in request.META and came_through_trusted_proxy(request) else ""
    )
