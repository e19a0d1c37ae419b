"""Each place's route, kept ready. Speeds last as long as the snapshot, and health until a write."""

import time
from array import array
from collections.abc import Callable, Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from recommender.services.constants import BOOSTED, RESPONSE_TIME
from recommender.services.serving.candidates import Measured
from recommender.services.serving.health import FRESH_SECONDS, Health
from recommender.services.serving.locations import Location
from recommender.services.serving.profiles import CallerProfile
from recommender.services.serving.questions import Question
from recommender.services.serving.routing import Route, RoutingTable, plan_route
from recommender.services.serving.service_index import ServiceIndex
from recommender.services.serving.verdicts import FAILURE_SECONDS, Consensus

ROUTES_KEPT_READY = 20_000


class Trouble(NamedTuple):
    """What callers' reports hold against a category's mirrors, for one place."""

    down: frozenset[str]
    penalties: dict[int, float]  # in seconds, by the mirror's position


class CategoryReports:
    """Callers' reports on a category's mirrors, at one moment."""

    def __init__(self, mirrors: Sequence[str], catalogue: ServiceIndex, health: Health) -> None:
        self.now = time.time()
        self._doubted: list[tuple[int, str, Consensus]] = [
            (position, mirror, consensus)
            for position, mirror in enumerate(mirrors)
            if (index := catalogue.indices.get(mirror, -1)) in health.troubled
            and not (consensus := health.consensus(index, self.now)).is_calm
        ]
        self._places = {place for *_, each in self._doubted for place in each.by_place}
        self._troubles: dict[str, Trouble] = {}

    def trouble(self, place: str) -> Trouble:
        # It is the same for every place that has not reported.
        place = place if place in self._places else ""
        if place not in self._troubles:
            verdicts = [
                (at, name, each.verdict(place, None, 0)) for at, name, each in self._doubted
            ]
            self._troubles[place] = Trouble(
                frozenset(name for _, name, each in verdicts if each.is_down),
                {at: FAILURE_SECONDS * rate for at, _, (_, rate, _) in verdicts if rate},
            )
        return self._troubles[place]


class Plan:
    """One place's predicted response times, by mirror, and the route last made of them."""

    __slots__ = ("place", "route", "seconds", "trouble")
    route: Route

    def __init__(self, place: str, seconds: Sequence[float]) -> None:
        self.place, self.seconds = place, array("d", seconds)
        self.trouble: Trouble | None = None


class Router:
    def __init__(
        self, catalogue: ServiceIndex, health: Health, stranger: Callable[[Location], CallerProfile]
    ) -> None:
        self.table = RoutingTable()
        self._catalogue, self._health, self._stranger = catalogue, health, stranger
        self._measured: Measured | None = None
        self._plans: dict[tuple[str, Location], Plan] = {}
        self._reports: dict[str, CategoryReports] = {}

    def route(self, category: str, client: Location) -> Route:
        """For a public category that has a mirror."""
        client = self._catalogue.trained.dataset.callers.generalised(client)
        plan = self._plans.get((category, client)) or self._new_plan(category, client)
        trouble = self._current_reports(category).trouble(plan.place)
        if trouble != plan.trouble:
            costs = [each + trouble.penalties.get(at, 0) for at, each in enumerate(plan.seconds)]
            plan.route = plan_route(self.table.mirrors[category], costs, trouble.down)
            plan.trouble = trouble
        return plan.route

    def after_write(self, table: RoutingTable | None) -> None:
        """With the new table, if the write may have changed it."""
        self._reports.clear()
        if self._plans and (self._predictions_may_have_moved() or table not in (None, self.table)):
            self._plans.clear()
        self.table = table or self.table

    def _predictions_may_have_moved(self) -> bool:
        """A service that the snapshot has not learned goes by its very latest calls."""
        measured = self._catalogue.measured(RESPONSE_TIME)
        is_fresh = ~(measured.learned | np.isnan(measured.medians))
        return measured is not self._measured or bool(is_fresh.any())

    def _new_plan(self, category: str, client: Location) -> Plan:
        if len(self._plans) >= ROUTES_KEPT_READY:
            self._plans.clear()
        profile = self._stranger(client)
        question = Question(self._catalogue, profile, RESPONSE_TIME, BOOSTED)
        predicted, self._measured = question.predict_category(category), question.measured
        seconds = [predicted.get(each.service, inf) for each in self.table.mirrors[category]]
        plan = self._plans[category, client] = Plan(profile.place, seconds)
        return plan

    def _current_reports(self, category: str) -> CategoryReports:
        held = self._reports.get(category)
        if held is None or abs(time.time() - held.now) > FRESH_SECONDS:
            mirrors = [each.service for each in self.table.mirrors[category]]
            held = self._reports[category] = CategoryReports(mirrors, self._catalogue, self._health)
        return held
