"""Dates and times as people write them."""

import re
from datetime import UTC, datetime, timedelta

lazy from dateutil import parser

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
# In a column of microseconds, an empty cell.
NO_TIME = -(2**63)
# Unix time passes this in the year 5138, so a larger number counts a smaller unit.
LARGEST_SECONDS = 1e11

NUMBER = re.compile(r"\d+([.,]\d+)?(e\+?\d{1,2})?", re.IGNORECASE)
COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d([0-2]\d[0-5]\d[0-5]\d)?")
DAY_AND_MONTH = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d\d)\b")
# Go, JavaScript and Java name the zone after its offset: "+0100 CET", "+01:00[Europe/Paris]".
NAME_AFTER_OFFSET = re.compile(
    r"(?:(?<=[+-]\d{4})|(?<=[+-]\d\d:\d\d))( [A-Z]{2,5}| \([\w ]+\)|\[[\w/]+\])( m=\S+)?$"
)
# dateutil reads "GMT+0100" as POSIX does, an hour behind. Those who write it mean an hour ahead.
GMT_BEFORE_OFFSET = re.compile(r"\b(GMT|UTC)(?=[+-]\d)")


class AmbiguousDateError(ValueError):
    pass


def day_comes_first(text: str) -> bool | None:
    """What this one date shows about the order of day and month, if anything."""
    if not (match := DAY_AND_MONTH.match(text)):
        return None
    first, second = int(match[1]), int(match[3])
    if (first > 12) != (second > 12):
        return first > 12
    return True if match[2] == "." else None


def is_spreadsheet_day(text: str) -> bool:
    """A date that lost its format shows as a count of days. As Unix time it is 1 January 1970."""
    return bool(re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text))


def from_spreadsheet_day(text: str) -> datetime:
    seconds = round(float(text.replace(",", ".")) * 86_400)
    return SPREADSHEET_EPOCH + timedelta(seconds=seconds)


def parse_time(text: str, day_first: bool | None = None) -> datetime:
    """Unix time, ISO 8601 or a spelled date. With no zone it is UTC. Raises ValueError."""
    try:
        time = _parse(text, day_first)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except ArithmeticError:
        raise ValueError(text) from None


def to_microseconds(time: datetime) -> int:
    return (time - EPOCH) // MICROSECOND


def from_microseconds(count: int) -> datetime:
    return EPOCH + count * MICROSECOND


def in_plain_utc(count: int) -> str:
    """Microseconds since 1970, for a reader."""
    return "none given" if count == NO_TIME else f"{from_microseconds(int(count)):%Y-%m-%d %X} UTC"


def _parse(text: str, day_first: bool | None) -> datetime:
    text = GMT_BEFORE_OFFSET.sub("", NAME_AFTER_OFFSET.sub("", text))
    if COMPACT_DATE.fullmatch(text):
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    if NUMBER.fullmatch(text):
        seconds = float(text.replace(",", "."))
        for _ in ("milliseconds", "microseconds", "nanoseconds"):
            seconds /= 1000 if seconds >= LARGEST_SECONDS else 1
        return EPOCH + timedelta(seconds=seconds)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _parse_spelled(text, day_first)


def _parse_spelled(text: str, day_first: bool | None) -> datetime:
    match = DAY_AND_MONTH.match(text)
    if match and day_first is None:
        day_first = day_comes_first(text)
        if day_first is None and int(match[1]) != int(match[3]) and int(match[1]) <= 12:
            raise AmbiguousDateError(text)

    def read(default: datetime) -> datetime:
        return parser.parse(
            text, default=default, dayfirst=bool(match and day_first), tzinfos=_zone
        )

    # dateutil fills in what is missing, so a whole date reads the same under two defaults.
    time = read(datetime(2000, 1, 1))  # noqa: DTZ001
    if time != read(datetime(2004, 3, 2)):  # noqa: DTZ001
        raise ValueError(text)
    return time


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError(f"{name} is not one offset from UTC")
    return offset
