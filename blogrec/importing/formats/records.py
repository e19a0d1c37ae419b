"""What every format is read into."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urljoin

from blogrec.importing.formats.dates import with_zone
from blogrec.serving.addresses import off_localhost
from recsite.core.errors import UserError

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
    language: str = ""  # That it is written in, where the source can be trusted on it.
    locale: str = ""  # That its page or feed is marked with, which may be only a theme's default.
    source_id: str = ""  # The platform's id, which still names a post that has lost its address.
    withheld: str = ""  # Why the public may not see it, such as "draft".
    members_only: bool = False
    is_excerpt: bool = False
    needs_page: bool = False  # Its feed is of a kind that leaves out pictures, tags or the day.
    unnamed_terms: Sequence[tuple[str, str]] = ()  # Tags that are given only by kind and number.
    line: int = 0
    problem: str = ""  # Why it cannot be read.

    def leave_localhost(self, site_url: str) -> None:
        if (url := off_localhost(self.url, site_url)) != self.url:
            self.html = self.html.replace(urljoin(self.url, "/"), urljoin(url, "/"))
            self.url, self.image = url, off_localhost(self.image, site_url)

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
    forwarded: dict[str, str] = field(default_factory=dict)  # Old addresses, and where they lead.


def dig(value: Any, *path: str | int) -> Any:
    """What lies at `path` in parsed JSON, or None if it has another shape."""
    try:
        for step in path:
            value = value[step]
    except LookupError, TypeError:
        return None
    return value


def dig_text(value: Any, *path: str | int) -> str:
    found = dig(value, *path)
    return str(found) if isinstance(found, str | int) else ""


def dig_list(value: Any, *path: str | int) -> list[Any]:
    found = dig(value, *path)
    return found if isinstance(found, list) else []
