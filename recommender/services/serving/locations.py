"""Where a caller or service is. Each parser takes text, and raises ValueError."""

import ipaddress
import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from recommender.services.limits import COUNTRY_LENGTH, LARGEST_ASN

# Everyday names that ISO 3166 spells otherwise.
COUNTRY_ALIASES = {
    "UK": "GB",
    "GREAT BRITAIN": "GB",
    "RUSSIA": "RU",
    "TURKEY": "TR",
    "KOREA": "KR",
    "REPUBLIC OF KOREA": "KR",
    "THE NETHERLANDS": "NL",
    "UAE": "AE",
}


class Location(NamedTuple):
    ip: str = ""
    asn: int | None = None
    country: str = ""
    latitude: float | None = None
    longitude: float | None = None

    def over(self, other: "Location") -> "Location":
        """This location, with the other's details where it has none."""
        both = zip(self, other, strict=True)
        return Location._make(theirs if ours in ("", None) else ours for ours, theirs in both)

    def in_words(self) -> str:
        asn = "" if self.asn is None else f"AS{self.asn}"
        return ", ".join(filter(None, [country_name(self.country) or self.country, asn, self.ip]))

    def prefixes(self) -> list[str]:
        """The address's /24, /16 and /8; for IPv6, its /48, /32 and /16."""
        if not self.ip:
            return ["", "", ""]
        if ":" in self.ip:
            words = [
                f"{int(word, 16):x}" for word in ipaddress.ip_address(self.ip).exploded.split(":")
            ]
            return [f"{':'.join(words[:kept])}::/{16 * kept}" for kept in (3, 2, 1)]
        parts = self.ip.split(".")
        return [f"{'.'.join(parts[:kept] + ['0'] * (4 - kept))}/{8 * kept}" for kept in (3, 2, 1)]


def parse_ip(text: str) -> str:
    address = ipaddress.ip_address(text.strip().strip("[]").partition("%")[0])
    return str(getattr(address, "ipv4_mapped", None) or address)


def parse_asn(text: str) -> int:
    """`7018`, `AS7018`, or `AS7018 AT&T Services`."""
    match = re.fullmatch(r"(?:AS ?)?(\d{1,10})(?:\.0|\s+\D.*|\s+\d+\D.*)?", text.strip(), re.I)
    if not match or int(match[1]) > LARGEST_ASN:
        raise ValueError(text)
    return int(match[1])


def parse_country(text: str) -> str:
    """The two-letter code. A name that ISO 3166 lacks is kept, in capitals."""
    name = " ".join(text.upper().split())
    if not 0 < len(name) <= COUNTRY_LENGTH or not name.isprintable():
        raise ValueError(text)
    return iso_country(name) or name


@lru_cache(maxsize=1024)
def iso_country(name: str) -> str | None:
    import pycountry

    with suppress(LookupError):
        return str(pycountry.countries.lookup(COUNTRY_ALIASES.get(name, name)).alpha_2)
    return None


def country_name(code: str) -> str:
    """Its everyday name, or "" if ISO 3166 lacks it."""
    import pycountry

    found = pycountry.countries.get(alpha_2=code)
    return getattr(found, "common_name", found.name) if found else ""
