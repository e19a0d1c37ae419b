"""Choosing where a client of a public category is sent. Nothing about the client is kept."""

import logging
import time
from math import inf
from typing import NamedTuple

from django.db import InterfaceError, OperationalError

from recommender.services.constants import SERVICES
from recommender.services.operations import categories, routing_table
from recommender.services.serving.addresses import safe_path, safe_query
from recommender.services.serving.locations import Location
from recommender.services.serving.routing import Route, plan_route
from recsite.core.errors import NotFoundError, UnavailableError, UserError
from recsite.core.snapshots import live

logger = logging.getLogger(__name__)

# Each try may wait for a connection to time out, so few requests should make one.
RETRY_DATABASE_SECONDS = 5
_retry_database_at = 0.0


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
    # Anybody may ask, and a site with no services should not load a model for that.
    if not live.state_held(SERVICES) and category not in categories.public():
        raise _not_public(category)
    try:
        with _serving() as predictor:
            table = predictor.router.table
            if table.mirrors.get(category):
                return predictor.router.route(category, client)
    except UnavailableError:
        # While a snapshot is being rebuilt, any live mirror is better than none.
        table = routing_table.read()
    if category not in table.mirrors:
        raise _not_public(category)
    if not (mirrors := table.mirrors[category]):
        raise UnavailableError(f"No service with a web address is enabled in {category!r}.")
    return plan_route(mirrors, [inf] * len(mirrors), frozenset())


def _not_public(category: str) -> NotFoundError:
    return NotFoundError(f"There is no public category {category!r}.")


def _serving() -> live.serving:
    """Downloads go on while the database is away, by what this process last knew."""
    global _retry_database_at
    if time.monotonic() < _retry_database_at and (state := live.state_held(SERVICES)):
        return live.serving(SERVICES, state)
    try:
        return live.serving(SERVICES)
    except (OperationalError, InterfaceError) as error:
        if not (state := live.state_held(SERVICES)):
            raise
        logger.warning("Redirecting by the last known routes, as the database failed: %s", error)
        _retry_database_at = time.monotonic() + RETRY_DATABASE_SECONDS
        return live.serving(SERVICES, state)
