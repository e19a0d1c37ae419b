"""From callers' reports on one service to whether it is up for whoever asks, and how reliable."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from recommender.services.constants import LEAST_AVAILABILITY

# A caller with no location is a place of their own: this, and their id.
ALONE = "caller "

# A report stands this long, unless one that says the opposite came GRACE_SECONDS after it.
STANDS_SECONDS = 3_600
GRACE_SECONDS = 300
CALLERS_FOR_OUTAGE = 3

# Lapses are remembered this long, counted back from the service's newest call.
LAPSES_SECONDS = 7 * 86_400
# Fewer calls without a lapse do not show that a service is reliable.
CALLS_TO_TRUST = 10
# Every network drops a call now and then.
TOLERATED_FAILURE_RATE = 0.03
# What a failed call costs its caller: about one timeout.
FAILURE_SECONDS = 5


class Report(NamedTuple):
    """What one caller's calls to one service come to."""

    place: str
    last_call: float
    availability: float
    is_down: float
    last_good: float
    lapses: float
    calls: float


class Verdict(NamedTuple):
    is_down: bool = False
    # How often it fails for a moment, beyond what is tolerated.
    failure_rate: float = 0.0
    # Where an outage is past or elsewhere, the availability without it.
    availability: float = 0.0


class Tally(NamedTuple):
    """The reports that stand."""

    down: list[Report]
    up: list[Report]

    @classmethod
    def of(cls, reports: Sequence[Report], now: float) -> Tally:
        down, up = ([each for each in reports if each.is_down == side] for side in (True, False))
        last_failure = max((each.last_call for each in down), default=0)
        last_good = max((each.last_good for each in up), default=0)
        failures_from = max(now - STANDS_SECONDS, last_good - GRACE_SECONDS)
        successes_from = max(now - STANDS_SECONDS, last_failure - GRACE_SECONDS)
        return cls(
            [each for each in down if each.last_call >= failures_from],
            [each for each in up if each.last_good >= successes_from],
        )

    @property
    def most_say_down(self) -> bool:
        return len(self.down) > len(self.up)

    @property
    def is_outage(self) -> bool:
        return self.most_say_down and len(self.down) >= CALLERS_FOR_OUTAGE


class Consensus:
    """What everybody's reports on one service come to, at one moment."""

    def __init__(self, reports: Sequence[Report], now: float) -> None:
        self.now, self.reports = now, reports
        self.by_place: defaultdict[str, list[Report]] = defaultdict(list)
        for report in reports:
            self.by_place[report.place].append(report)
        self.tally = Tally.of(reports, now)
        self.is_down_everywhere = (
            self.tally.is_outage and len({each.place for each in self.tally.down}) > 1
        )
        self._last_good = max((each.last_good for each in reports), default=0)
        self._lapses_from = max((each.last_call for each in reports), default=0) - LAPSES_SECONDS
        self._has_down = any(each.is_down for each in reports)
        self._availability = _mean_availability(reports)
        self._failure_rate = self._rate_without_the_worst_place()
        # Then every caller's verdict is the default one.
        self.is_calm = (
            not self._has_down
            and self._failure_rate <= TOLERATED_FAILURE_RATE
            and all(self._counts(some)[0] <= 1 for some in self.by_place.values())
        )

    def verdict(self, place: str, own: Report | None, own_clock: float) -> Verdict:
        """For a caller at this place, whose latest call to any service was at `own_clock`."""
        nearby = self.by_place.get(place, [])
        # A caller who takes our advice stops calling, so their own outage has to run out.
        if own and own.is_down and max(own_clock, self._last_good) < own.last_call + STANDS_SECONDS:
            return Verdict(is_down=True, availability=own.availability)
        local = Tally.of(nearby, self.now)
        works_for_them = own and not own.is_down and own.last_good > self.now - STANDS_SECONDS
        if self.is_down_everywhere or (local.is_outage if works_for_them else local.most_say_down):
            return Verdict(is_down=True)
        rates = self._rate([own] if own else []), self._rate(nearby), self._failure_rate
        rate = next(each for each in rates if each is not None)
        rate = max(rate - TOLERATED_FAILURE_RATE, 0)
        return Verdict(False, rate, self._availability_without_outages(place, own))

    def places_down(self) -> list[str]:
        return [
            place for place, some in self.by_place.items() if Tally.of(some, self.now).most_say_down
        ]

    def _availability_without_outages(self, place: str, own: Report | None) -> float:
        """Of the closest callers for whom it is up. 0 where there is no outage to leave out."""
        if not (own.is_down if own else self._has_down):
            return 0
        if nearby := None if own else self.by_place.get(place):
            return _mean_availability(nearby)
        only_place = next(iter(self.by_place)) if len(self.by_place) == 1 else ALONE
        # It has worked, and the one place that ever reported cannot speak for the others.
        if place and not own and not only_place.startswith(ALONE) and self._last_good > 0:
            return self._availability or LEAST_AVAILABILITY
        return self._availability

    def _counts(self, reports: Sequence[Report]) -> tuple[float, float]:
        recent = [each for each in reports if each.last_call >= self._lapses_from]
        return sum(each.lapses for each in recent), sum(each.calls for each in recent)

    def _rate(self, reports: Sequence[Report]) -> float | None:
        """None if they have too few calls to say. One lapse is always forgiven."""
        lapses, calls = self._counts(reports)
        return max(lapses - 1, 0) / calls if lapses > 1 or calls >= CALLS_TO_TRUST else None

    def _rate_without_the_worst_place(self) -> float:
        """What only one of several places sees stays local."""
        places = sorted(self.by_place.values(), key=lambda some: self._counts(some)[0])
        return self._rate([each for some in places[:-1] or places for each in some]) or 0.0


def _mean_availability(reports: Sequence[Report]) -> float:
    return fmean([each.availability for each in reports if not each.is_down] or [0])
