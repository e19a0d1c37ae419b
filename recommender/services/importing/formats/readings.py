"""Measurements from any format, and the rules for their zeros, failures and units."""

from dataclasses import dataclass, field, replace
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
    caller_details: Details = field(default_factory=dict)
    service_details: Details = field(default_factory=dict)
    skipped: int = 0  # rows that measured nothing

    @classmethod
    def of(
        cls,
        callers: tuple[list[str], np.ndarray],
        services: tuple[list[str], np.ndarray],
        values: np.ndarray,
        stated_ok: np.ndarray | None = None,
        times: np.ndarray | None = None,
    ) -> "Readings":
        """From values as they are written. `stated_ok` is 1, 0, or NaN where nothing was said."""
        stated_ok = np.full(len(values), np.nan) if stated_ok is None else stated_ok
        times = np.full(len(values), UNDATED) if times is None else times
        failed = (stated_ok == 0) | (values == FAILED).any(axis=1)
        values = np.where((values > 0) & ~failed[:, None], values, np.nan)
        says_something = failed | (stated_ok == 1) | ~np.isnan(values).all(axis=1)
        every = cls(callers[0], services[0], callers[1], services[1], times, ~failed, values)
        return replace(every[says_something], skipped=int((~says_something).sum()))

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: np.ndarray | slice) -> "Readings":
        names = "caller_codes", "service_codes", "times", "ok", "values"
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    @property
    def metrics(self) -> list[str]:
        """Those that some call has a value of."""
        return list(compress(METRICS, ~np.isnan(self.values).all(axis=0)))

    def scaled(self, seconds: float, kbits: float = 1.0) -> "Readings":
        # Dividing by 1,000 turns 245 into just what 0.245 reads as. Multiplying may not.
        return replace(self, values=self.values * [1, kbits] / [round(1 / seconds), 1])

    def in_unit(self, unit: str | None, advice: str) -> "Readings":
        """With no unit they are seconds, unless they look like milliseconds."""
        times = self.values[:, 0][self.values[:, 0] > 0]
        if unit is None and len(times) and (median := np.median(times)) > LONGEST_USUAL_SECONDS:
            raise UserError(
                f"The median response time, {median:g}, may not be in seconds. {advice}"
            )
        return self.scaled(SECONDS_IN[unit or "s"])

    def dated(self, now: datetime) -> "Readings":
        """Undated and future calls count as now."""
        unusable = (self.times == UNDATED) | (self.times > to_microseconds(now + limits.CLOCK_SKEW))
        return replace(self, times=np.where(unusable, to_microseconds(now), self.times))


def impossible(values: np.ndarray) -> np.ndarray:
    least, most = MEASURED_VALUES
    return (values != 0) & (values != FAILED) & ((values < least) | (values > most))


def numbered(ids: list[str], known: dict[str, int]) -> np.ndarray:
    """The position of each id among the known ones, to which new ones are added."""
    return np.array([known.setdefault(each, len(known)) for each in ids], np.int64)
