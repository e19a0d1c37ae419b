"""The service tables, in the form that `import_measurements` reads."""

from recommender.services.models import Caller, Measurement, Service
from recommender.services.operations.catalogue import NO_DETAILS, Kind
from recsite.core import db
from recsite.core.domains import Listing
from recsite.core.importing.tables.dates import from_microseconds


def callers() -> Listing:
    return _details(Caller, "user")


def services() -> Listing:
    return _details(Service, "service")


def measurements() -> Listing:
    fields = ["caller__public_id", "service__public_id", "response_time", "throughput", "ok"]
    rows = db.in_key_order(Measurement.objects.values_list("pk", *fields, "time"))
    return Listing(
        ["user", "service", "response_time_s", "throughput", "ok", "timestamp"],
        ((*call, from_microseconds(time)) for _, *call, time in rows),
    )


def _details(kind: Kind, noun: str) -> Listing:
    rows = db.in_key_order(kind.objects.values_list("pk", "public_id", *NO_DETAILS[kind]))
    return Listing([noun, *NO_DETAILS[kind]], (row[1:] for row in rows))
