"""Tables that describe callers or services, WS-DREAM's lists among them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from recommender.services.importing.formats.readings import Details
from recommender.services.limits import WEIGHT
from recommender.services.serving.locations import parse_asn, parse_country, parse_ip
from recsite.core import limits
from recsite.core.importing.reports import ImportReport
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.tables.batches import NO_VALUE, Batch
from recsite.core.importing.tables.columns import USER_SPELLINGS, Column, ReadOptions
from recsite.core.importing.tables.reading import open_table
from recsite.core.progress import Progress

CALLER_SPELLINGS = (*USER_SPELLINGS, "caller_id", "caller", "client_id", "client", "probe")
SERVICE_SPELLINGS = (
    "service_id",
    "service",
    "service_name",
    "ws_id",
    "item_id",
    "mirror",
    "target",
)
URL_SPELLINGS = ("url", "service_url", "endpoint", "wsdl_address", "wsdl")

LOCATION = [
    Column("ip", ("ip", "ip_address", "ip_addr", "client_ip", "ipv4", "ipv6")),
    Column("asn", ("asn", "as", "as_number", "autonomous_system")),
    Column("country", ("country_code", "country", "country_name", "cc")),
    Column("latitude", ("latitude", "lat")),
    Column("longitude", ("longitude", "lon", "lng", "long")),
]
CATEGORY = Column("category", ("category", "service_category", "group", "type"))
COLUMNS = {
    "user": [Column("user", (*CALLER_SPELLINGS, "id", "name"), required=True), *LOCATION],
    "service": [
        Column("service", (*SERVICE_SPELLINGS, "id", "name", *URL_SPELLINGS), required=True),
        Column("url", URL_SPELLINGS),
        Column("provider", ("provider", "service_provider", "vendor", "operator")),
        CATEGORY,
        *LOCATION,
        Column("enabled"),
        Column("weight"),
    ],
}


ON = ("true", "t", "yes", "y", "1", "on", "enabled")
OFF = ("false", "f", "no", "n", "0", "off", "disabled", "drained")


def _no_longer_than(length: int) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if len(text) > length:
            raise ValueError(text)
        return text

    return parse


def _switch(text: str) -> bool:
    if (word := text.lower().removesuffix(".0")) not in (*ON, *OFF):
        raise ValueError(text)
    return word in ON


PARSERS: dict[str, tuple[Callable[[str], Any], str]] = {
    "ip": (parse_ip, "an IP address"),
    "asn": (parse_asn, "an AS number"),
    "country": (parse_country, "a country"),
    "url": (_no_longer_than(limits.URL_LENGTH), "short enough"),
    "provider": (_no_longer_than(limits.ID_LENGTH), "short enough"),
    "category": (_no_longer_than(limits.ID_LENGTH), "short enough"),
    "enabled": (_switch, "true or false"),
}
RANGES = {"latitude": (-90, 90), "longitude": (-180, 180), "weight": (0, WEIGHT)}


def read_details(
    file: SourceFile, noun: str, options: ReadOptions, report: ImportReport, progress: Progress
) -> Details:
    """By id, for the noun "user" or "service". An empty cell changes nothing."""
    details: Details = {}
    for batch in open_table(file, COLUMNS[noun], options).batches(report, progress):
        ids = batch.ids(noun, in_path=noun == "user")
        columns = detail_columns(batch, [column.name for column in COLUMNS[noun][1:]])
        for public_id, given in detail_rows(batch, ids, columns):
            details.setdefault(public_id, {}).update(given)
    return details


def detail_columns(batch: Batch, names: Sequence[str]) -> dict[str, np.ndarray]:
    """Those of the named columns that the table has, with "" in the empty cells."""
    return {name: _column(batch, name) for name in names if name in batch.table}


def detail_rows(
    batch: Batch, ids: Any, columns: dict[str, np.ndarray]
) -> Iterator[tuple[str, dict[str, Any]]]:
    for public_id, *cells in batch.rows(ids, *columns.values()):
        yield (
            public_id,
            {name: cell for name, cell in zip(columns, cells, strict=True) if cell != ""},
        )


def _column(batch: Batch, name: str) -> np.ndarray:
    if name in PARSERS:
        parse, meaning = PARSERS[name]
        # NA is Namibia.
        return batch.parsed(
            name, parse, "", meaning, NO_VALUE - {"na"} if name == "country" else None
        )
    numbers, (least, most) = batch.numbers(name), RANGES[name]
    batch.reject(
        (numbers < least) | (numbers > most),
        lambda row: f"The {name} {numbers[row]:g} is not from {least} to {most:,}.",
    )
    return np.where(np.isnan(numbers), "", numbers.astype(object))
