"""Where a caller or service is. Each parser takes text, and raises ValueError."""

import ipaddress
import re
import unicodedata
from functools import cache
from typing import NamedTuple

lazy import pycountry

from recommender.services.limits import COUNTRY_LENGTH, LARGEST_ASN

# ISO 3166 has no code for it, and GeoIP databases use this one.
KOSOVO = "XK"
# Everyday and former names that ISO 3166 spells otherwise.
COUNTRY_ALIASES = {
    "UK": "GB",
    "GREAT BRITAIN": "GB",
    "RUSSIA": "RU",
    "TURKEY": "TR",
    "KOREA": "KR",
    "REPUBLIC OF KOREA": "KR",
    "THE NETHERLANDS": "NL",
    "UAE": "AE",
    "ENGLAND": "GB",
    "SCOTLAND": "GB",
    "WALES": "GB",
    "NORTHERN IRELAND": "GB",
    "BRUNEI": "BN",
    "CAPE VERDE": "CV",
    "DEMOCRATIC REPUBLIC OF THE CONGO": "CD",
    "DR CONGO": "CD",
    "EAST TIMOR": "TL",
    "HOLLAND": "NL",
    "IVORY COAST": "CI",
    "MACAU": "MO",
    "MACEDONIA": "MK",
    "THE FORMER YUGOSLAV REPUBLIC OF MACEDONIA": "MK",
    "MICRONESIA": "FM",
    "PALESTINE": "PS",
    "SERBIA AND MONTENEGRO": "RS",
    "SWAZILAND": "SZ",
    "VATICAN": "VA",
    "VATICAN CITY": "VA",
}


class Location(NamedTuple):
    ip: str = ""
    asn: int | None = None
    country: str = ""
    latitude: float | None = None
    longitude: float | None = None

    def over(self, other: Location) -> Location:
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
    """The two-letter code, from a code or an English name."""
    if len(text) > COUNTRY_LENGTH or not (code := iso_country(" ".join(text.upper().split()))):
        raise ValueError(text)
    return code


def iso_country(name: str) -> str | None:
    """For a code or name in capitals."""
    return _country_codes().get(_plain(name))


@cache
def _country_codes() -> dict[str, str]:
    fields = "alpha_2", "alpha_3", "numeric", "name", "official_name", "common_name"
    codes = {
        _plain(getattr(country, field).upper()): country.alpha_2
        for country in pycountry.countries
        for field in fields
        if hasattr(country, field)
    }
    return codes | COUNTRY_ALIASES | {KOSOVO: KOSOVO, "KOSOVO": KOSOVO}


def _plain(name: str) -> str:
    """Without accents and dots, as people type it: REUNION, USA."""
    letters = unicodedata.normalize("NFKD", name.replace(".", "").replace("’", "'"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def country_name(code: str) -> str:
    """Its everyday name, or "" if ISO 3166 lacks it."""
    found = pycountry.countries.get(alpha_2=code)
    return getattr(found, "common_name", found.name) if found else ""
