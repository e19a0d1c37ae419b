"""Fills in a location from its address: by the operator's GeoIP files, or else with no set-up."""

from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import iptocc
from django.conf import settings
lazy import maxminddb

from recommender.services.serving.locations import Location, iso_country
from recsite.core.errors import UserError


def completed(location: Location, proxy_says: str = "", use_registries: bool = True) -> Location:
    """What was given always wins. Then come the files, a trusted proxy, and the registries."""
    if not location.ip:
        return location
    for path in settings.GEOIP_DATABASES:
        location = location.over(_look_up(path, location.ip))
    if location.country:
        return location
    # Cloudflare sends XX and T1 for what it cannot place.
    country = iso_country(proxy_says.upper()) if len(proxy_says) == 2 else None
    if not country and use_registries:
        country = iptocc.country_code(location.ip)
    return location._replace(country=country or "")


def sources_in_words() -> str:
    sources = [f"the GeoIP file {path.name}" for path in settings.GEOIP_DATABASES]
    if settings.TRUSTED_PROXIES:
        sources.append(f"the proxy's {settings.COUNTRY_HEADER} header")
    sources.append(f"the built-in list of countries' addresses (iptocc {version('iptocc')})")
    return f"Clients are located by {', or else '.join(sources)}."


def _look_up(path: Path, ip: str) -> Location:
    try:
        record = _reader(path).get(ip)
    except ValueError:
        # An IPv6 address in an IPv4 database.
        return Location()
    if not isinstance(record, dict):
        return Location()
    country, point = _part(record, "country"), _part(record, "location")
    return Location(
        asn=record.get("autonomous_system_number"),
        country=country.get("iso_code", ""),
        latitude=point.get("latitude"),
        longitude=point.get("longitude"),
    )


def _part(record: dict[str, Any], name: str) -> dict[str, Any]:
    return record[name] if isinstance(record.get(name), dict) else {}


@cache
def _reader(path: Path) -> Any:
    try:
        return maxminddb.open_database(path)
    except maxminddb.InvalidDatabaseError:
        raise UserError(f"{path} is not a MaxMind-format database.") from None
