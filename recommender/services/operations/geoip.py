"""Fills in a location from the MaxMind-format databases that the operator supplies."""

from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings

from recommender.services.serving.locations import Location
from recsite.core.errors import UserError


def completed(location: Location) -> Location:
    """What was given always wins."""
    for path in settings.GEOIP_DATABASES if location.ip else ():
        location = location.over(_look_up(path, location.ip))
    return location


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
    import maxminddb

    try:
        return maxminddb.open_database(path)
    except maxminddb.InvalidDatabaseError:
        raise UserError(f"{path} is not a MaxMind-format database.") from None
