"""What every method offers one caller: estimates, the best few, and what they rest on."""

from typing import Protocol

from recommender.services.engine.grouping import least
from recsite.ml.bundles import Array

FROM_REGION, FROM_MODEL, FROM_DISTANCE, FROM_SERVICE = "region", "model", "distance", "service"


class Scorer(Protocol):
    """A method's view of one caller. It is asked only about services that have a measurement."""

    def estimates(self, services: Array) -> Array:
        """(services, 3): prediction, low and high."""

    def best(self, services: Array, count: int) -> tuple[Array, Array]:
        """The `count` best of the services, in no order, and their estimates."""

    def bases(self, services: Array) -> Array:
        """What the estimate of each service rests on."""


def best_of(services: Array, estimates: Array, sign: int, count: int) -> tuple[Array, Array]:
    if len(services) <= count:
        return services, estimates
    rows = least(sign * estimates[:, 0], count)
    return services[rows], estimates[rows]
