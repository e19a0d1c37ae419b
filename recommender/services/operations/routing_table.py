"""Reading the routing table. It is small, so it is read whole and is in no snapshot."""

from typing import NamedTuple

from recommender.services.constants import CATALOGUE, ROUTING
from recommender.services.models import CheckStatus, Service
from recommender.services.operations import categories
from recommender.services.serving.addresses import BaseUrl
from recommender.services.serving.routing import Mirror, RoutingTable
from recsite.core.domains import Changes


class Member(NamedTuple):
    """A service of a public category."""

    service: Service
    url: BaseUrl | None  # None if it has no address that clients can be sent to
    status: CheckStatus | None  # None until this address has been checked

    @property
    def category(self) -> str:
        return self.service.category.casefold()


def members(names: list[str]) -> list[Member]:
    found = []
    for service in categories.members(names).select_related("status"):
        url, status = BaseUrl.parse(service.address), getattr(service, "status", None)
        is_current = url and status and status.url == url.beneath()
        found.append(Member(service, url, status if is_current else None))
    return found


def read_if_changed(changes: Changes) -> RoutingTable | None:
    return read() if changes.touched[CATALOGUE] or changes.touched[ROUTING] else None


def read() -> RoutingTable:
    mirrors: dict[str, list[Mirror]] = {name: [] for name in categories.public()}
    failing = set()
    for member in members(list(mirrors)):
        service, url, status = member
        if not (service.enabled and url):
            continue
        failing_after = None
        if status and status.state == CheckStatus.State.DOWN:
            failing.add(service.public_id)
            failing_after = status.last_good.timestamp() if status.last_good else 0
        mirrors[member.category].append(
            Mirror(service.public_id, url, service.weight, failing_after)
        )
    drained = Service.objects.filter(enabled=False).values_list("public_id", flat=True)
    return RoutingTable(mirrors, frozenset(drained), frozenset(failing))
