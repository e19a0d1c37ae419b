"""Times as programs give them, turned into seconds since 1970."""

from datetime import UTC, date, datetime
from typing import Any

import numpy as np

from recommender.movies.engine.history import UNDATED

# In seconds this is over 3,000 years away, so a larger number counts in a smaller unit.
LATEST_SECOND = 1e11


def as_seconds(times: Any) -> np.ndarray:
    """From numbers, dates, or ISO 8601 text. With no zone it is UTC. A missing one is undated."""
    if isinstance(times, str | bytes) or not hasattr(times, "__len__"):
        raise TypeError("times must be a sequence of times, not one time.")
    if getattr(getattr(times, "dtype", None), "tz", None):
        # pandas would make a Python object of each time that has a zone.
        times = times.to_numpy("datetime64[us]")
    given = np.asarray(times)
    if given.dtype.kind == "M":
        seconds = (given - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    elif given.dtype.kind in "iuf":
        # Whole numbers are not converted yet, which would copy them.
        seconds = given.astype(np.float64 if given.dtype.kind == "f" else np.int64, copy=False)
    else:
        seconds = np.array(list(map(_seconds, given.tolist())), np.float64)
    if seconds.ndim != 1 or np.isinf(seconds).any():
        raise ValueError("times must be a flat sequence of finite times.")
    if np.isnan(seconds).any():
        seconds = np.nan_to_num(seconds, nan=UNDATED)
    while seconds.max(initial=0) > LATEST_SECOND:
        seconds = seconds / 1000
    return seconds


def _seconds(time: Any) -> float:
    # pandas' missing time, like a missing number, differs from itself.
    if time is None or time != time:
        return UNDATED
    try:
        moment = datetime.fromisoformat(str(time)) if isinstance(time, str | date) else None
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else float(time)
    except TypeError, ValueError:
        raise ValueError(
            f"A time is a number of seconds since 1970, a date or ISO 8601 text, not {time!r}."
        ) from None
