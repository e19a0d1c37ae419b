"""From predictions to an answer: what is drained or down leaves, and what is flaky moves back."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from recommender.services.constants import RESPONSE_TIME
from recommender.services.serving.health import Health, own_report
from recommender.services.serving.questions import Question
from recommender.services.serving.records import rounded_share
from recommender.services.serving.results import Recommendation
from recommender.services.serving.routing import RoutingTable
from recommender.services.serving.verdicts import FAILURE_SECONDS, Verdict

# Throughputs are compared by the time that a megabyte takes.
TRANSFER_KBITS = 8_000


class Judged(NamedTuple):
    is_down: bool
    cost: float  # in seconds
    row: Recommendation


class Ranking:
    def __init__(self, question: Question, health: Health, table: RoutingTable) -> None:
        self.question, self.health, self.table = question, health, table
        self.now = time.time()

    def best(
        self, category: str | None, min_availability: float, limit: int
    ) -> list[Recommendation]:
        """A service that is down is listed only if no availability is asked for, and then last."""
        if not (self.health.troubled or self.table.drained or self.table.failing):
            return self.question.recommend(category, min_availability, limit)
        count = limit
        while True:
            # The least availability is applied here, since a verdict can raise a service's.
            rows = self.question.recommend(category, 0, count)
            kept = self._available(self._judge(rows), category, min_availability, count)
            unmoved = [
                each for each in kept if not each.is_down and each.cost == self._cost(each.row)
            ]
            # A verdict only ever moves a service back, so no later one can pass these.
            if len(unmoved) >= limit or len(rows) < count:
                return _numbered(sorted(kept, key=lambda each: each[:2]), limit)
            count *= 4

    def _judge(self, rows: Iterable[Recommendation]) -> list[Judged]:
        judged = []
        for row in rows:
            if row.service in self.table.drained:
                continue
            is_down, failure_rate, availability = self._verdict(row.service)
            if is_down or (row.availability is not None and availability > row.availability):
                row = replace(row, availability=rounded_share(availability))
            judged.append(Judged(is_down, self._cost(row) + failure_rate * FAILURE_SECONDS, row))
        return judged

    def _verdict(self, service: str) -> Verdict:
        if service in self.table.failing:
            return Verdict(is_down=True)
        index, profile = self.question.catalogue.indices.get(service), self.question.profile
        if index is None or index not in self.health.troubled:
            return Verdict()
        if (consensus := self.health.consensus(index, self.now)).is_calm:
            return Verdict()
        own = own_report(profile.place, profile.pairs, index)
        own_clock = profile.pairs.last_measured.max() if own and own.is_down else 0
        return consensus.verdict(profile.place, own, own_clock)

    def _cost(self, row: Recommendation) -> float:
        is_time = self.question.metric == RESPONSE_TIME
        return row.prediction if is_time else TRANSFER_KBITS / row.prediction

    def _available(
        self, judged: list[Judged], category: str | None, least: float, count: int
    ) -> list[Judged]:
        if not least:
            return judged
        untried = set()
        # One that nobody has called goes by the service that stands for it.
        if any(each.row.availability is None for each in judged):
            untried = {row.service for row in self.question.recommend(category, least, count)}
        return [
            each
            for each in judged
            for share in [each.row.availability]
            if not each.is_down
            and (each.row.service in untried if share is None else share >= least)
        ]


def _numbered(judged: list[Judged], limit: int) -> list[Recommendation]:
    rows = enumerate((each.row for each in judged[:limit]), 1)
    return [row if row.rank == rank else replace(row, rank=rank) for rank, row in rows]
