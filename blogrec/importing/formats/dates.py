"""When a post was published, in the blog's own time zone where the source shows it."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from email.utils import parsedate_tz

from recsite.core.importing.tables.dates import parse_time

_OFFSET = re.compile(r":\d\d(?:\.\d+)? ?([+-]\d\d):?(\d\d)?$")
_WIDEST_OFFSET = timedelta(hours=14)


def read_date(value: object) -> datetime | None:
    """Naive if it names no offset. None if it cannot be read, or can be read in two ways."""
    if not isinstance(value, str) or not value.strip():
        return None
    text = value.strip()[:100]
    # Some Unix times would pass for ISO 8601 without its punctuation.
    if not text.isdecimal():
        with suppress(ValueError):
            return checked_date(datetime.fromisoformat(text))
    with suppress(ValueError):
        date = checked_date(parse_time(text))
        return date and (as_written(date, text) if _offset(text) else date.replace(tzinfo=None))
    return None


def with_zone(date: datetime) -> datetime:
    return date.replace(tzinfo=date.tzinfo or UTC)


def checked_date(date: datetime) -> datetime | None:
    """Site generators write the year 1 for a post without a date."""
    return date if 1000 < date.year < 9999 else None


def as_written(date: datetime, text: str) -> datetime:
    """`date` was read from `text` and turned to UTC. This turns it back."""
    return _at_offset(date, _offset(text))


def on_clock(date: datetime | None, clock: datetime | None) -> datetime | None:
    """The same moment, in the zone where clocks then read `clock`."""
    if not date or not clock:
        return date or clock
    return _at_offset(date, clock.replace(tzinfo=UTC) - date)


def as_shown(date: datetime | None, shown: datetime | None) -> datetime | None:
    """A moment in UTC, in the zone of the date that its page shows.

    If the page shows only a day, it is the nearest zone in which the moment falls on that day.
    """
    if not date or not shown or date.utcoffset() != timedelta(0):
        return date or shown
    if shown.tzinfo:
        return _at_offset(date, shown.utcoffset() or timedelta(0))
    zones = (_at_offset(date, timedelta(hours=hours)) for hours in sorted(range(-12, 15), key=abs))
    return next((local for local in zones if local.date() == shown.date()), date)


def _offset(text: str) -> timedelta:
    if match := _OFFSET.search(text.strip()):
        hours = match[1]
        return timedelta(hours=int(hours), minutes=int(hours[0] + (match[2] or "0")))
    mailed = parsedate_tz(text)  # It knows the American zones that RSS allows, such as PST.
    return timedelta(seconds=(mailed and mailed[9]) or 0)


def _at_offset(date: datetime, offset: timedelta) -> datetime:
    if abs(offset) > _WIDEST_OFFSET or not checked_date(date):
        return date
    return date.astimezone(timezone(timedelta(minutes=round(offset.total_seconds() / 60))))
