"""Choosing where a client of a public category is sent. Nothing about the client is kept."""

from typing import NamedTuple

from recommender.services.constants import SERVICES
from recommender.services.operations import routing_table
from recommender.services.serving.addresses import safe_path, safe_query
from recommender.services.serving.locations import Location
from recommender.services.serving.routing import Route, RoutingTable, plan_route
from recsite.core.errors import NotFoundError, UnavailableError, UserError
from recsite.core.snapshots import live


class Redirect(NamedTuple):
    service: str
    url: str
    alternates: list[str]


def redirect(category: str, path: str, query: bytes, client: Location) -> Redirect:
    """`path` is decoded, and `query` is as it was sent."""
    try:
        escaped = safe_path(path), safe_query(query)
    except ValueError:
        raise UserError("A path may hold no `..` and no control character.") from None
    chosen, others = route(category.casefold(), client).choose()
    urls = [each.url.beneath(*escaped) for each in (chosen, *others)]
    return Redirect(chosen.service, urls[0], urls[1:])


def route(category: str, client: Location) -> Route:
    table: RoutingTable | None = None
    try:
        with live.serving(SERVICES) as predictor:
            table = predictor.routing_table
            if table.mirrors.get(category):
                return predictor.route(category, client)
    except UnavailableError:
        # While a snapshot is being rebuilt, any live mirror is better than none.
        table = routing_table.read()
    if category not in table.mirrors:
        raise NotFoundError(f"There is no public category {category!r}.")
    if not table.mirrors[category]:
        raise UnavailableError(f"No service with a web address is enabled in {category!r}.")
    return plan_route(table.mirrors[category], {}, set())
