"""Which services may be offered, and how a public category's traffic is shared among them."""

import random
from bisect import bisect
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from recommender.services.serving.addresses import BaseUrl

# Services this close to the best share its traffic.
CLOSE_RATIO, CLOSE_SECONDS = 1.1, 0.005
ALTERNATES = 3


class Mirror(NamedTuple):
    """An enabled service of a public category."""

    service: str
    url: BaseUrl
    weight: float
    # If it fails the site's checks: when it last passed one, or 0 for never.
    failing_after: float | None = None


class RoutingTable(NamedTuple):
    """What the owner and the site's checks say. Unlike the model, none of it is learned."""

    mirrors: Mapping[str, Sequence[Mirror]] = {}  # by public category
    drained: frozenset[str] = frozenset()
    failing: frozenset[str] = frozenset()


class Route(NamedTuple):
    """Where one place's requests go."""

    sharing: list[Mirror]
    leaders: list[Mirror]  # the best few, whether or not they share

    def shares(self) -> dict[str, float]:
        total = sum(each.weight or 1 for each in self.sharing)
        return {each.service: (each.weight or 1) / total for each in self.sharing}

    def choose(self) -> tuple[Mirror, list[Mirror]]:
        """A mirror, and the next best."""
        chosen = self.sharing[0]
        if len(self.sharing) > 1:
            [chosen] = random.choices(self.sharing, [each.weight or 1 for each in self.sharing])
        others = [each for each in self.leaders if each is not chosen]
        return chosen, others[:ALTERNATES]


def plan_route(mirrors: Sequence[Mirror], costs: Sequence[float], reported_down: Set[str]) -> Route:
    """For at least one mirror. Each has a cost in seconds, infinite if nothing is known of it."""
    standings = [
        # If all fail their checks the fault may be ours, so the last to have passed one is used.
        (each.service in reported_down,) if each.failing_after is None else (2, -each.failing_after)
        for each in mirrors
    ]
    best_standing = min(standings)
    ranked = sorted(
        (not mirror.weight, costs[at], at)
        for at, mirror in enumerate(mirrors)
        if standings[at] == best_standing
    )
    is_standby, best, _ = ranked[0]
    close = bisect(ranked, (is_standby, max(best * CLOSE_RATIO, best + CLOSE_SECONDS), len(costs)))
    sharing, leaders = ([mirrors[at] for *_, at in ranked[:end]] for end in (close, ALTERNATES + 1))
    return Route(sharing, leaders)
