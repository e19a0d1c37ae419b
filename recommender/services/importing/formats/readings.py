"""Measurements from any format, and the rules for their zeros, failures and units."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import compress
from typing import Any

import numpy as np

from recommender.services.constants import METRICS, SECONDS_IN
from recommender.services.limits import MEASURED_VALUES
from recsite.core import limits
from recsite.core.errors import UserError
from recsite.core.importing.tables.dates import to_microseconds

FAILED = -1
# A typical response time above this is more likely in milliseconds than in seconds.
LONGEST_USUAL_SECONDS = 60
UNDATED = np.iinfo(np.int64).min
ABOUT_VALUES = "Give a positive number, 0 for not measured, or -1 for a failed call."
# What a row may also say.
CALLER_DETAILS, SERVICE_DETAILS = ("ip", "asn", "country"), ("category",)

Details = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Readings:
    """The arrays have a row for each call. Its codes are positions in the lists of ids."""

    callers: list[str]
    services: list[str]
    caller_codes: np.ndarray
    service_codes: np.ndarray
    times: np.ndarray  # microseconds since 1970, or UNDATED
    ok: np.ndarray
    values: np.ndarray  # (calls, 2): seconds and kbit/s, NaN where not measured
    written: np.ndarray  # the response times before any unit was applied
    stated_times: np.ndarray  # where `dated` has replaced a future time, or else UNDATED
    # By name, what each row says of its caller or its service's category, or "".
    details: dict[str, np.ndarray]
    skipped: int = 0  # rows that measured nothing

    @classmethod
    def of(
        cls,
        callers: tuple[list[str], np.ndarray],
        services: tuple[list[str], np.ndarray],
        values: np.ndarray,
        stated_ok: np.ndarray | None = None,
        times: np.ndarray | None = None,
        details: dict[str, np.ndarray] | None = None,
    ) -> Readings:
        """From values as they are written. `stated_ok` is 1, 0, or NaN where nothing was said."""
        stated_ok = np.full(len(values), np.nan) if stated_ok is None else stated_ok
        times = np.full(len(values), UNDATED) if times is None else times
        failed = (stated_ok == 0) | (values == FAILED).any(axis=1)
        values = np.where((values > 0) & ~failed[:, None], values, np.nan)
        says_something = failed | (stated_ok == 1) | ~np.isnan(values).all(axis=1)
        calls = times, ~failed, values, values[:, 0], np.full(len(values), UNDATED), details or {}
        every = cls(callers[0], services[0], callers[1], services[1], *calls)
        return replace(every[says_something], skipped=int((~says_something).sum()))

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: np.ndarray | slice) -> Readings:
        names = "caller_codes", "service_codes", "times", "ok", "values", "written", "stated_times"
        details = {name: column[rows] for name, column in self.details.items()}
        return replace(self, details=details, **{name: getattr(self, name)[rows] for name in names})

    def pair(self, row: int) -> tuple[str, str]:
        return self.callers[self.caller_codes[row]], self.services[self.service_codes[row]]

    def about_callers(self) -> Details:
        return self._latest(CALLER_DETAILS, self.callers, self.caller_codes)

    def about_services(self) -> Details:
        return self._latest(SERVICE_DETAILS, self.services, self.service_codes)

    def _latest(self, names: Iterable[str], ids: list[str], codes: np.ndarray) -> Details:
        """Each detail comes from the latest row that has it."""
        found: Details = {}
        order = self.times.argsort(kind="stable")
        for name in filter(self.details.__contains__, names):
            rows = order[self.details[name][order] != ""]
            latest = dict(zip(codes[rows].tolist(), self.details[name][rows].tolist(), strict=True))
            for code, value in latest.items():
                found.setdefault(ids[code], {})[name] = value
        return found

    @property
    def metrics(self) -> list[str]:
        """Those that some call has a value of."""
        return list(compress(METRICS, ~np.isnan(self.values).all(axis=0)))

    def scaled(self, seconds: float, kbits: float = 1.0) -> Readings:
        # Dividing by 1,000 turns 245 into just what 0.245 reads as. Multiplying may not.
        return replace(self, values=self.values * [1, kbits] / [round(1 / seconds), 1])

    def in_unit(self, unit: str | None, advice: str) -> Readings:
        """With no unit they are seconds, unless they look like milliseconds."""
        times = self.values[:, 0][self.values[:, 0] > 0]
        if unit is None and len(times) and (median := np.median(times)) > LONGEST_USUAL_SECONDS:
            raise UserError(
                f"The median response time, {median:g}, may not be in seconds. {advice}"
            )
        return self.scaled(SECONDS_IN[unit or "s"])

    def in_other_units(self) -> Iterator[Readings]:
        """As each other `--unit` would have read them."""
        for seconds in SECONDS_IN.values():
            times = self.written / round(1 / seconds)
            if not np.array_equal(times, self.values[:, 0], equal_nan=True):
                yield replace(self, values=np.column_stack([times, self.values[:, 1]]))

    def dated(self, now: datetime) -> Readings:
        """Undated and future calls count as now."""
        is_ahead = self.times > to_microseconds(now + limits.CLOCK_SKEW)
        times = np.where(is_ahead | (self.times == UNDATED), to_microseconds(now), self.times)
        return replace(self, times=times, stated_times=np.where(is_ahead, self.times, UNDATED))


def impossible(values: np.ndarray) -> np.ndarray:
    least, most = MEASURED_VALUES
    return (values != 0) & (values != FAILED) & ((values < least) | (values > most))


def numbered(ids: list[str], known: dict[str, int]) -> np.ndarray:
    """The position of each id among the known ones, to which new ones are added."""
    return np.array([known.setdefault(each, len(known)) for each in ids], np.int64)
