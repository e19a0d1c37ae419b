"""One caller's question about one metric: own measurements first, and then the method's word."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import repeat

import numpy as np

from recommender.services.constants import METRICS
from recommender.services.engine.data import UNKNOWN, CallerRow
from recommender.services.engine.grouping import find, least
from recommender.services.engine.history import VALUE, PairSummaries, own_estimates
from recommender.services.engine.scorers import FROM_SERVICE, Scorer
from recommender.services.engine.validation import bounded, margins
from recommender.services.serving.results import Prediction, Recommendation
from recommender.services.serving.service_index import Candidates, ServiceIndex
from recsite.ml.bundles import Array

# More would suggest a precision that no measurement has.
DIGITS = 6
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])

# Availability, samples and time: of a caller's own calls or, if they made none, of everybody's.
Record = tuple[float | None, int, datetime | None]


@dataclass(frozen=True)
class CallerProfile:
    """A caller as they are now. A change makes a new one, so what was derived can be kept."""

    groups: Array
    coordinates: Array
    pairs: PairSummaries
    place: str = ""  # whose outages are theirs too
    scorers: dict[tuple[str, str], Scorer] = field(default_factory=dict)


class Question:
    def __init__(
        self, catalogue: ServiceIndex, profile: CallerProfile, metric: str, method: str
    ) -> None:
        self.catalogue, self.profile, self.metric, self.method = catalogue, profile, metric, method
        self.trained, self.measured = catalogue.trained, catalogue.measured(metric)
        self.model = self.trained.model(metric)
        self.own_services = profile.pairs.services
        self.own_figures = profile.pairs.figures[:, METRICS.index(metric)]
        if (lacking := np.isnan(self.own_figures[:, VALUE])).any():
            self.own_services, self.own_figures = (
                self.own_services[~lacking],
                self.own_figures[~lacking],
            )

    def predict(self, services: list[int]) -> list[Prediction]:
        """An unknown service is UNKNOWN."""
        medians = self.measured.medians
        unmeasured = {each for each in services if each == UNKNOWN or np.isnan(medians[each])}
        proxies = {each: self.measured.proxies.get(each) for each in unmeasured}
        scored = {*services, *(each.service for each in proxies.values() if each)} - unmeasured
        wanted = np.array(sorted(scored), int)

        is_own = find(self.own_services, wanted) >= 0
        learned = wanted[~is_own & self.measured.learned[wanted]]
        answers = self._own(find(self.own_services, wanted[is_own]))
        answers |= self._fresh(wanted[~is_own & ~self.measured.learned[wanted]].tolist())
        if len(learned):
            answers |= self._named(learned, self._scorer.estimates(learned))
        for service, proxy in proxies.items():
            answers[service] = self._by_proxy(service, answers) if proxy else self._typical
        return [answers[service] for service in services]

    def recommend(
        self, category: str | None, min_availability: float, limit: int
    ) -> list[Recommendation]:
        candidates, count, ids = self.measured.candidates(category), limit, self.catalogue.ids
        while True:
            ranked = self._best(candidates, count)
            records = self._records([service for service, _ in ranked])
            kept = [
                (ids[service], *answer, *record)
                for (service, answer), record in zip(ranked, records, strict=True)
                if self._expected_availability(service, record) >= min_availability
            ]
            if len(kept) >= limit or len(ranked) < count or count >= len(candidates.members):
                break
            count *= 4
        return [Recommendation._make((rank, *row)) for rank, row in enumerate(kept[:limit], 1)]

    def _best(self, candidates: Candidates, count: int) -> list[tuple[int, Prediction]]:
        sign = self.measured.sign
        own = np.flatnonzero(candidates.scored.take(self.own_services))
        answers = self._own(own[least(sign * self.own_figures[own, VALUE], count)])
        untried = np.ones(len(candidates.scored), bool)
        untried[self.own_services[own]] = False
        answers |= self._fresh([service for service in candidates.fresh if untried[service]])
        if len(learned := candidates.learned[untried.take(candidates.learned)]):
            answers |= self._named(*self._scorer.best(learned, count))

        ranked = [
            (sign * answer.prediction, False, service, answer)
            for service, answer in answers.items()
            if service in candidates.members
        ]
        # A service that nobody has measured comes after the one that stands for it.
        ranked += [
            (sign * answer.prediction, True, follower, self._by_proxy(follower, answers))
            for service, answer in answers.items()
            for follower in candidates.followers.get(service, ())[:count]
        ]
        return [(service, answer) for _, _, service, answer in sorted(ranked)[:count]]

    @property
    def _scorer(self) -> Scorer:
        if (self.metric, self.method) not in self.profile.scorers:
            self.profile.scorers[self.metric, self.method] = self._new_scorer()
        return self.profile.scorers[self.metric, self.method]

    def _new_scorer(self) -> Scorer:
        assert self.model
        known = self.measured.learned[self.own_services]
        row = CallerRow(
            self.model.regionknn.regions.placed(self.profile.groups),
            self.profile.coordinates,
            self.own_services[known],
            self.own_figures[known, VALUE],
        )
        return self.model.scorer(row, self.method)

    @cached_property
    def _typical(self) -> Prediction:
        if self.model:
            return _prediction(self.model.typical, "none")
        medians = self.measured.medians[~np.isnan(self.measured.medians)]
        return _around_median(medians, medians, "none")

    def _own(self, rows: Array) -> dict[int, Prediction]:
        if not len(rows):
            return {}
        jitter = self.trained.jitters[METRICS.index(self.metric)]
        estimates = own_estimates(self.own_figures[rows], jitter)
        return _by_service(self.own_services[rows], estimates, repeat("own"))

    def _named(self, services: Array, estimates: Array) -> dict[int, Prediction]:
        return _by_service(services, estimates, self._scorer.bases(services).tolist())

    def _fresh(self, services: list[int]) -> dict[int, Prediction]:
        """For services that others have measured, but only since the snapshot."""
        values = {each: self.catalogue.recent_values(each, self.metric) for each in services}
        return {
            service: _around_median(some[:, 0], some[:, 1], FROM_SERVICE)
            for service, some in values.items()
        }

    def _by_proxy(self, service: int, answers: dict[int, Prediction]) -> Prediction:
        proxy = self.measured.proxies[service]
        return _prediction(proxy.widening * answers[proxy.service][:3], proxy.basis)

    def _records(self, services: list[int]) -> list[Record]:
        wanted, table = np.array(services, int), self.trained.availability
        pairs = self.profile.pairs
        figures = np.full((3, len(wanted)), np.nan)
        is_known = wanted < len(table.overall)
        known = wanted[is_known]
        shares = table.of(self.profile.groups, known)
        figures[:, is_known] = shares, table.samples[known], table.last_measured[known]
        rows = find(pairs.services, wanted)
        own = rows[rows >= 0]
        figures[:, rows >= 0] = (
            pairs.availability[own],
            pairs.samples[own],
            pairs.last_measured[own],
        )
        return [
            _record(share, samples, newest) if samples > 0 else self._fresh_record(service)
            for service, share, samples, newest in zip(services, *figures.tolist(), strict=True)
        ]

    def _fresh_record(self, service: int) -> Record:
        """For a service that nobody had called when the snapshot was made."""
        if not (calls := self.catalogue.recent_pairs(service)):
            return None, 0, None
        share = sum(some.availability[row] for some, row in calls) / len(calls)
        samples = sum(some.samples[row] for some, row in calls)
        return _record(share, samples, max(some.last_measured[row] for some, row in calls))

    def _expected_availability(self, service: int, record: Record) -> float:
        if record[0] is None:
            [record] = self._records([self.measured.proxies[service].service])
        return record[0] or 0


def _around_median(values: Array, calls: Array, basis: str) -> Prediction:
    median = np.median(values, keepdims=True)
    return _prediction(bounded(median, margins(np.log(calls / median)))[0], basis)


def _record(availability: float, samples: float, last_measured: float) -> Record:
    time = datetime.fromtimestamp(last_measured, UTC)
    return round(availability * 1e4) / 1e4, int(samples), time


def _prediction(estimate: Array, basis: str) -> Prediction:
    return Prediction._make([*_rounded(estimate).tolist(), basis])


def _by_service(services: Array, estimates: Array, bases: Iterable[str]) -> dict[int, Prediction]:
    answers = map(Prediction, *_rounded(estimates).T.tolist(), bases)
    return dict(zip(services.tolist(), answers, strict=True))


def _rounded(values: Array) -> Array:
    """To DIGITS figures, or to a whole number. Dividing by an exact power prints shortest."""
    scales = _POWERS_OF_TEN.take(DIGITS - 1 - np.floor(np.log10(values)).astype(int), mode="clip")
    return np.rint(values * scales) / scales
