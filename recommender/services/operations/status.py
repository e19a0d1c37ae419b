"""Who is up in a category and since when, as its owner is told."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from django.db.models import Avg, Count, F, Min
from django.utils import timezone

from recommender.services import limits
from recommender.services.constants import SERVICES
from recommender.services.models import Category, Check, CheckStatus, Service
from recommender.services.operations import routing_table
from recommender.services.operations.routing_table import Member
from recommender.services.serving.verdicts import Consensus
from recsite.core.errors import UnavailableError
from recsite.core.snapshots import live

UP, DOWN, NOT_CHECKED = STATES = CheckStatus.State.values
PERIODS_IN_HISTORY = 72
# With no round for this long, the process that runs them has stopped.
OVERDUE_SECONDS = 8 * limits.CHECK_EVERY_SECONDS


class ServiceStatus(NamedTuple):
    service: Service
    is_routable: bool
    state: str
    since: datetime | None
    last_checked: datetime | None
    detail: str
    down_from: list[str]
    point: Sequence[float] | None = None  # its latitude and longitude, or its country's


class CategoryStatus(NamedTuple):
    category: Category
    services: list[ServiceStatus]

    @property
    def routed(self) -> list[ServiceStatus]:
        return [each for each in self.services if each.service.enabled and each.is_routable]

    @property
    def live(self) -> list[ServiceStatus]:
        return [each for each in self.routed if each.state != DOWN]

    @property
    def all_down(self) -> bool:
        return bool(self.routed) and not self.live

    @property
    def checks_have_stopped(self) -> bool:
        newest = max(filter(None, (each.last_checked for each in self.routed)), default=None)
        return bool(newest and (timezone.now() - newest).total_seconds() > OVERDUE_SECONDS)

    @property
    def alarm(self) -> str:
        if not self.category.public:
            return ""
        if not self.routed:
            return "No service with a web address is enabled, so the link answers 503."
        if self.checks_have_stopped:
            return "The checks have stopped, so a dead service would keep its traffic."
        if self.all_down:
            return (
                "Every service is down. The fault may be in this site's own network, so clients"
                " are still sent to the last one that worked."
            )
        return ""


class Period(NamedTuple):
    start: int  # in seconds since 1970
    seconds: float | None = None  # the mean of its good checks
    checks: int = 0
    failures: int = 0


def of(category: Category) -> CategoryStatus:
    members, reported, points = routing_table.members([category.name]), {}, {}
    ids = [each.service.public_id for each in members]
    with suppress(UnavailableError), live.serving(SERVICES) as predictor:
        catalogue = predictor.services
        for service in catalogue.indices.keys() & ids:
            reported[service] = predictor.consensus(service)
            if position := catalogue.positions[catalogue.indices[service]]:
                points[service] = position[:2]
    services = [
        _status(member, category, reported.get(service))._replace(point=points.get(service))
        for service, member in zip(ids, members, strict=True)
    ]
    return CategoryStatus(category, services)


def of_public_categories() -> Iterator[CategoryStatus]:
    return map(of, Category.objects.filter(public=True).order_by("name"))


def history(services: list[Service]) -> dict[int, list[Period]]:
    """By each service's key, the same equal periods from the oldest check until now."""
    checks = Check.objects.filter(service__in=services)
    if (oldest := checks.aggregate(oldest=Min("time"))["oldest"]) is None:
        return {}
    now, every = int(timezone.now().timestamp()), limits.CHECK_EVERY_SECONDS
    length = every * max((now - oldest) // (every * PERIODS_IN_HISTORY) + 1, 2)
    periods = checks.values_list("service", F("time") / length)
    found: defaultdict[int, dict[int, Period]] = defaultdict(dict)
    for key, at, mean, count, good in periods.annotate(
        Avg("seconds"), Count("pk"), Count("seconds")
    ):
        found[key][at] = Period(at * length, mean, count, count - good)
    span = range(oldest // length, now // length + 1)
    return {key: [some.get(at, Period(at * length)) for at in span] for key, some in found.items()}


def _status(member: Member, category: Category, reports: Consensus | None) -> ServiceStatus:
    service, url, checked = member
    state, since, last_checked = NOT_CHECKED, None, None
    if not category.public:
        detail = "Only public categories are checked."
    elif not url:
        detail = "It needs an http:// or https:// URL, with no password."
    elif not checked:
        detail = (
            "It has not been checked yet."
            if service.enabled
            else "Checks start once it is enabled."
        )
    else:
        state, since, last_checked = checked.state, checked.since, checked.checked
        detail = checked.detail
        if state == DOWN and checked.streak > 0:
            detail = "It answers again, and returns after a few good checks."
        elif state != DOWN and checked.streak < 0:
            detail = f"The last check failed: {detail}"
    if reports and reports.is_down_everywhere and state != DOWN:
        state, since, detail = DOWN, None, f"{len(reports.tally.down)} callers report it down."
    down_from = reports.places_down() if reports else []
    return ServiceStatus(service, bool(url), state, since, last_checked, detail, down_from)
