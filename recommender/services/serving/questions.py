"""One caller's question about one metric: own measurements first, and then the method's word."""

from collections.abc import Iterable
from itertools import repeat

import numpy as np

from recommender.services.engine.data import UNKNOWN
from recommender.services.engine.geography import globe
from recommender.services.engine.grouping import least, part_with
from recommender.services.engine.scorers import FROM_DISTANCE, FROM_SERVICE
from recommender.services.engine.validation import bounded, margins
from recommender.services.serving.candidates import Candidates
from recommender.services.serving.profiles import CallerProfile
from recommender.services.serving.records import Record, records
from recommender.services.serving.results import Prediction, Recommendation
from recommender.services.serving.service_index import ServiceIndex
from recsite.ml.bundles import Array

# More would suggest a precision that no measurement has.
DIGITS = 6
# What moves a value's last figure to the units' place, by the decade that the value lies in.
_SCALES = np.array([float(10**power) for power in range(22, -1, -1)])
_DECADES = 10**DIGITS / _SCALES[:-1]

# Some services, their estimates, and the basis of each.
Part = tuple[Array, Array, Iterable[str]]
# The fields of a `Prediction`.
Answer = tuple[float, float, float, str]


class Question:
    def __init__(
        self, catalogue: ServiceIndex, profile: CallerProfile, metric: str, method: str
    ) -> None:
        self.catalogue, self.profile, self.metric = catalogue, profile, metric
        self.measured = catalogue.measured(metric)
        self.outlook = profile.outlook(catalogue.trained, metric, method)

    def predict(self, services: list[int]) -> list[Prediction]:
        """An unknown service is UNKNOWN."""
        candidates = self.measured.sort_out({*services} - {UNKNOWN}, self.outlook.is_placed)
        answers = self._answers(candidates, len(services))
        typical = None if answers.keys() >= {*services} else self._typical()
        return [Prediction._make(answers.get(service) or typical or ()) for service in services]

    def predict_category(self, category: str) -> dict[str, float]:
        """The bare prediction for each of its services of which anything is known, by id."""
        candidates = self.measured.candidates(category, self.outlook.is_placed)
        answers = self._answers(candidates, len(candidates.members) + len(candidates.followers))
        return {self.catalogue.ids[service]: answer[0] for service, answer in answers.items()}

    def recommend(
        self, category: str | None, min_availability: float, limit: int
    ) -> list[Recommendation]:
        candidates = self.measured.candidates(category, self.outlook.is_placed)
        count, ids = limit, self.catalogue.ids
        while True:
            answers = self._answers(candidates, count)
            ranked = self._ranked(candidates, answers)[:count]
            rows: list[Recommendation] = []
            for service, record in zip(ranked, self._records(ranked), strict=True):
                share = record[0] or self._expected_availability(candidates, service, record)
                if share >= min_availability:
                    rank, answer = len(rows) + 1, answers[service]
                    rows.append(Recommendation(rank, ids[service], *answer, *record))
            if len(rows) >= limit or len(ranked) < count or count >= len(candidates.members):
                return rows[:limit]
            count *= 4

    def _ranked(self, candidates: Candidates, answers: dict[int, Answer]) -> list[int]:
        """A service that nobody has measured comes after the one that stands for it."""
        sign, proxies = self.measured.sign, candidates.proxies
        services = sorted(answers.keys() & candidates.members)
        if proxies:
            services.sort(key=proxies.__contains__)
        return sorted(services, key=lambda service: sign * answers[service][0])

    def _answers(self, candidates: Candidates, count: int) -> dict[int, Answer]:
        """For the best `count` candidates, and perhaps for more."""
        own, learned = part_with(self.outlook.services, candidates.learned)
        parts = [self._learned(learned, count)] if len(learned) else []
        if len(candidates.fresh):
            more_own, fresh = part_with(self.outlook.services, candidates.fresh)
            own = np.r_[own, more_own]
            parts += map(self._fresh, fresh.tolist())
        if len(own):
            parts.append(self._own(own, count))
        if len(candidates.located):
            parts.append(self._by_distance(candidates, count))
        answers = _by_service(parts)
        if proxies := candidates.followers.keys() & answers.keys():
            answers |= _by_service(
                [self._by_proxy(candidates, each, answers[each], count) for each in proxies]
            )
        return answers

    def _own(self, rows: Array, count: int) -> Part:
        outlook = self.outlook
        if len(rows) > count:
            rows = rows[least(self.measured.sign * outlook.estimates[rows, 0], count)]
        return outlook.services[rows], outlook.estimates[rows], outlook.bases[rows]

    def _learned(self, services: Array, count: int) -> Part:
        services, estimates = self.outlook.scorer.best(services, count)
        return services, estimates, self.outlook.scorer.bases(services).tolist()

    def _fresh(self, service: int) -> Part:
        """For a service that others have measured, but only since the snapshot."""
        values, positions = self.catalogue.recent_values(service, self.metric)
        point, geography = self.catalogue.points([service]), self.outlook.geography
        if not (geography and self.outlook.is_placed) or np.isnan(point).any():
            return np.array([service]), _around_median(*values.T), [FROM_SERVICE]
        km = globe.distances(globe.points(np.vstack([self.profile.position, positions])), point)
        ours, *theirs = geography.prior.effects(km)
        from_here = values * np.exp(ours - np.array(theirs))[:, None]
        return np.array([service]), _around_median(*from_here.T), [FROM_DISTANCE]

    def _by_distance(self, candidates: Candidates, count: int) -> Part:
        assert self.outlook.geography
        estimates = self.outlook.geography.by_distance(self.outlook.standpoint, candidates.points)
        rows = least(self.measured.sign * estimates[:, 0], count)
        return candidates.located[rows], estimates[rows], repeat(FROM_DISTANCE, len(rows))

    def _by_proxy(self, candidates: Candidates, service: int, answer: Answer, count: int) -> Part:
        """For the unmeasured services that this one stands for."""
        followers = candidates.followers[service][:count]
        proxies = [candidates.proxies[each] for each in followers]
        estimates = np.array([proxy.widening for proxy in proxies]) * answer[:3]
        return np.array(followers, int), estimates, [proxy.basis for proxy in proxies]

    def _typical(self) -> tuple:
        """For a service of which nothing is known."""
        medians = self.measured.medians[~np.isnan(self.measured.medians)]
        if self.outlook.model:
            estimates = self.outlook.model.typical[None]
        elif len(medians):
            estimates = _around_median(medians, medians)
        else:
            assert self.outlook.geography
            nowhere = self.outlook.geography.points[-1:]
            estimates = self.outlook.geography.by_distance(self.outlook.standpoint, nowhere)
        return *_rounded(estimates[0]).tolist(), "none"

    def _records(self, services: list[int]) -> list[Record]:
        return records(self.catalogue, self.profile.groups, self.profile.pairs, services)

    def _expected_availability(self, candidates: Candidates, service: int, record: Record) -> float:
        """One that nobody has called goes by its proxy, or else has the benefit of the doubt."""
        if record[0] is None and service in candidates.proxies:
            [record] = self._records([candidates.proxies[service].service])
        return 1 if record[0] is None else record[0]


def _around_median(values: Array, calls: Array) -> Array:
    median = np.median(values, keepdims=True)
    return bounded(median, margins(np.log(calls / median)))


def _by_service(parts: list[Part]) -> dict[int, Answer]:
    if not parts:
        return {}
    services = [service for some, _, _ in parts for service in some.tolist()]
    estimates = _rounded(np.concatenate([estimates for _, estimates, _ in parts]))
    bases = [basis for _, _, some in parts for basis in some]
    return dict(zip(services, zip(*estimates.T.tolist(), bases, strict=True), strict=True))


def _rounded(values: Array) -> Array:
    """To DIGITS figures, or to a whole number. Dividing by an exact power prints shortest."""
    scales = _SCALES[_DECADES.searchsorted(values)]
    return np.rint(values * scales) / scales
