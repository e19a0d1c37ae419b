"""What every format is read into."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from recsite.core.errors import UserError
from recsite.core.importing.tables.dates import parse_time

BUILT_SITE = "static site"  # A format.
NEEDS_SITE_URL = "give the blog's address with `--site-url`"


class PrivateBlogError(UserError):
    def __init__(self, evidence: str) -> None:
        super().__init__(f"This blog is private ({evidence}), and related posts are public.")


@dataclass
class Entry:
    """A post as its source gives it."""

    url: str
    title: str = ""
    html: str = ""
    text: str = ""
    date: datetime | None = None  # Naive if the source gives no time zone.
    tags: Sequence[str] = ()
    image: str = ""
    language: str = ""
    source_id: str = ""  # The platform's id, which still names a post that has lost its address.
    withheld: str = ""  # Why the public may not see it, such as "draft".
    members_only: bool = False
    is_excerpt: bool = False
    line: int = 0
    problem: str = ""  # Why it cannot be read.

    @property
    def is_scheduled(self) -> bool:
        if self.date is None:
            return False
        # A date without a zone may be local to one that is 14 hours ahead.
        slack = timedelta(minutes=10) if self.date.tzinfo else timedelta(hours=14)
        return with_zone(self.date) > datetime.now(UTC) + slack


@dataclass
class Listing:
    """The posts in one file, or in one page of a feed."""

    format: str
    entries: Iterable[Entry]
    title: str = ""
    site_url: str = ""
    complete: bool = False  # A post that it lacks is no longer public.
    exported: datetime | None = None  # When an export was made, if it says.
    next_url: str = ""
    total: int | None = None  # Of all pages, where the source says.
    generator: str = ""
    others: Counter[str] = field(default_factory=Counter)  # What was not a post, by kind.


def read_date(value: object) -> datetime | None:
    """None for one that cannot be read, or can be read in two ways."""
    if not isinstance(value, str) or not value.strip():
        return None
    text = value.strip()[:100]
    # Some Unix times would pass for ISO 8601 without its punctuation.
    if not text.isdecimal():
        with suppress(ValueError):
            return checked_date(datetime.fromisoformat(text))
    with suppress(ValueError):
        return checked_date(parse_time(text).replace(tzinfo=None))
    return None


def with_zone(date: datetime) -> datetime:
    return date.replace(tzinfo=date.tzinfo or UTC)


def checked_date(date: datetime) -> datetime | None:
    """Site generators write the year 1 for a post without a date."""
    return date if 1000 < date.year < 9999 else None


def dig(value: Any, *path: str | int) -> Any:
    """What lies at `path` in parsed JSON, or None if it has another shape."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def dig_text(value: Any, *path: str | int) -> str:
    found = dig(value, *path)
    return str(found) if isinstance(found, str | int) else ""


def dig_list(value: Any, *path: str | int) -> list[Any]:
    found = dig(value, *path)
    return found if isinstance(found, list) else []
