"""Which services may be offered, and how a public category's traffic is shared among them."""

import random
from collections.abc import Mapping, Sequence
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
    ranked: list[Mirror]  # best first, those that share included

    def shares(self) -> dict[str, float]:
        total = sum(each.weight or 1 for each in self.sharing)
        return {each.service: (each.weight or 1) / total for each in self.sharing}

    def choose(self) -> tuple[Mirror, list[Mirror]]:
        """A mirror, and the next best."""
        chosen = self.sharing[0]
        if len(self.sharing) > 1:
            [chosen] = random.choices(self.sharing, [each.weight or 1 for each in self.sharing])
        others = [each for each in self.ranked[: ALTERNATES + 1] if each is not chosen]
        return chosen, others[:ALTERNATES]


def plan_route(
    mirrors: Sequence[Mirror], costs: Mapping[str, float], reported_down: set[str]
) -> Route:
    """For at least one mirror. `costs` are in seconds, and lack those of which nothing is known."""

    def standing(mirror: Mirror) -> tuple[float, ...]:
        # If all fail their checks the fault may be ours, so the last to have passed one is used.
        if mirror.failing_after is not None:
            return 2, -mirror.failing_after
        return (mirror.service in reported_down,)

    def preference(mirror: Mirror) -> tuple[bool, float]:
        return not mirror.weight, costs.get(mirror.service, float("inf"))

    best_standing = min(map(standing, mirrors))
    ranked = sorted((each for each in mirrors if standing(each) == best_standing), key=preference)
    is_standby, best = preference(ranked[0])
    close = is_standby, max(best * CLOSE_RATIO, best + CLOSE_SECONDS)
    return Route([each for each in ranked if preference(each) <= close], ranked)
