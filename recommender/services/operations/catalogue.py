"""Finding, describing and erasing callers and services."""

from collections.abc import Collection, Mapping
from itertools import batched, islice
from typing import Any

from django.db.models import Q, QuerySet

from recommender.services.constants import CALLERS, CATALOGUE, ROUTING, SERVICES
from recommender.services.models import Caller, Measurement, Service
from recommender.services.operations import categories, geoip
from recommender.services.serving.locations import Location, iso_country
from recsite.core import jobs
from recsite.core.errors import NotFoundError
from recsite.core.snapshots import changes, rebuilds
from recsite.core.snapshots.backlog import BulkWrite

Kind = type[Caller] | type[Service]
Details = dict[str, Any]

ROWS_PER_TRANSACTION = 2_000
# Each is a parameter of the query, and SQLite takes 32,766.
ADDRESSES_SEARCHED = 30_000
NO_DETAILS: dict[Kind, Details] = {
    Caller: Location()._asdict(),
    Service: {
        "url": "",
        "provider": "",
        "category": "",
        **Location()._asdict(),
        "enabled": True,
        "weight": 1.0,
    },
}
TOUCHED: dict[Kind, str] = {Caller: CALLERS, Service: CATALOGUE}


class NoSuchError(NotFoundError):
    def __init__(self, kind: Kind, public_id: str, advice: str = "") -> None:
        super().__init__(f"There is no {kind._meta.verbose_name} {public_id!r}.{advice}")


def get[Entity: (Caller, Service)](kind: type[Entity], public_id: str) -> Entity:
    if found := kind.objects.filter(public_id=public_id).first():
        return found
    raise NoSuchError(kind, public_id)


def existing(kind: Kind, ids: Collection[str]) -> set[str]:
    return set(kind.objects.filter(public_id__in=ids).values_list("public_id", flat=True))


def search[Entity: (Caller, Service)](kind: type[Entity], text: str) -> QuerySet[Entity]:
    """By a part of an id, the start of an address, or a country; a service also by its details."""
    if not (text := text.strip()):
        return kind.objects.all()
    wanted = Q(public_id__icontains=text) | Q(ip__startswith=text)
    wanted |= Q(country=text.upper())
    if country := iso_country(text.upper()):
        wanted |= Q(country=country) | Q(country="", ip__in=_addresses_in(kind, country))
    if kind is Service:
        wanted |= Q(url__icontains=text) | Q(provider__icontains=text) | Q(category__iexact=text)
    return kind.objects.filter(wanted)


def _addresses_in(kind: Kind, country: str) -> list[str]:
    """Of those that have only an address, as a probe has."""
    unplaced = kind.objects.filter(country="").exclude(ip="").values_list("ip", flat=True)
    found = (ip for ip in unplaced if geoip.completed(Location(ip)).country == country)
    return list(islice(found, ADDRESSES_SEARCHED))


def measurements_of(entity: Caller | Service) -> QuerySet[Measurement]:
    return Measurement.objects.filter(**{str(entity._meta.model_name): entity})


def describe(kind: Kind, public_id: str, details: Details) -> None:
    """Create it if need be, and set these details, for the very next answer."""
    with changes.writing(SERVICES) as entry:
        entry.touch(TOUCHED[kind], apply(kind, {public_id: details}, by_owner=True))


def describe_imported(
    kind: Kind, details: Mapping[str, Details], only_missing: bool = False
) -> set[str]:
    """Any number, in short transactions. Returns the ids that were new or changed."""
    bulk, changed = BulkWrite(SERVICES), set()
    for some in map(dict, batched(details.items(), ROWS_PER_TRANSACTION, strict=False)):
        with bulk.transaction() as entry:
            written = apply(kind, some, only_missing=only_missing)
            bulk.wrote(entry, len(written), TOUCHED[kind], written)
            # A drain does not wait for a build.
            entry.touch(ROUTING, [CATALOGUE] if written and kind is Service else [])
        changed |= written
    return changed


def apply(
    kind: Any, details: Mapping[str, Details], by_owner: bool = False, only_missing: bool = False
) -> set[str]:
    """Within a write: set the details that are given. Returns the ids that were new or changed.

    A service that a measurement or a file brings into a public category starts drained.
    """
    found = kind.objects.in_bulk(details, field_name="public_id")
    changed = []
    guarded = categories.public() if kind is Service and details and not by_owner else {}
    for public_id, given in details.items():
        row = found.get(public_id)
        old = {name: getattr(row, name) for name in NO_DETAILS[kind]} if row else NO_DETAILS[kind]
        settled = {*(row.emptied.split() if row else ()), *_filled(old)}
        if only_missing:
            given = {name: value for name, value in given.items() if name not in settled}
        if guarded and (joins := given.get("category", "").casefold()) in guarded:
            given = {"enabled": False} | given if old["category"].casefold() != joins else given
        if (new := old | given) != old or not row:
            emptied = " ".join(sorted(settled - _filled(new)))
            changed.append(kind(public_id=public_id, emptied=emptied, **new))
    fields = [*NO_DETAILS[kind], "emptied"]
    kind.objects.bulk_create(
        changed, update_conflicts=True, unique_fields=["public_id"], update_fields=fields
    )
    return {row.public_id for row in changed}


def _filled(details: Details) -> set[str]:
    return {name for name, value in details.items() if value not in ("", None)}


def erase(kind: Any, public_id: str) -> None:
    """It leaves the answers at once. The compaction that follows forgets what it taught."""
    with changes.writing(SERVICES) as entry:
        found = get(kind, public_id)
        measurements_of(found).delete()
        found.delete()
        entry.touch(TOUCHED[kind], [public_id])
        jobs.note_erasure(SERVICES)
    rebuilds.compact.enqueue(domain=SERVICES)
