"""Posts as plain records: the rows of a table, JSON Lines, or the posts route."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from blogrec.importing.formats.dates import read_date
from blogrec.importing.formats.records import Entry, dig_text

# Each column, and the other names that it goes by.
COLUMNS = {
    "url": ("link", "permalink", "address", "post_url"),
    "title": ("post_title", "headline", "name"),
    "date": ("published", "published_at", "date_published", "publish_date", "pubdate", "post_date"),
    "tags": ("labels", "categories", "keywords", "tag", "category"),
    "html": ("content", "body", "content_html", "post_content"),
    "text": ("content_text", "plaintext"),
    "image": ("image_url", "featured_image", "feature_image", "thumbnail"),
    "language": ("lang",),
    "status": ("post_status", "state"),
    "visibility": (),
    "draft": ("is_draft",),
    "private": ("is_private",),
    "password": ("post_password",),
}
_COLUMN_OF = {name: column for column, names in COLUMNS.items() for name in (column, *names)}
_PUBLIC = ("", "public", "publish", "published", "live")
_MEMBERS = ("members", "paid", "tiers")
_NO = ("", "false", "no", "0", "n")


def read_lines(lines: Iterable[bytes]) -> Iterator[Entry]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield read_object(json.loads(line), number)
            except (ValueError, RecursionError) as error:
                yield Entry("", line=number, problem=f"not JSON: {getattr(error, 'msg', error)}")


def read_object(value: Any, line: int = 0) -> Entry:
    if not isinstance(value, dict):
        return Entry("", line=line, problem="not a JSON object")
    record = {_COLUMN_OF.get(name.strip().lower()): each for name, each in value.items()}
    record.update((name, each) for name, each in value.items() if name in COLUMNS)
    entry = read_record(record, line)
    if value.get("published") is False:
        entry.withheld = "draft"
    elif (written := dig_text(record, "date").strip()) and record["date"] is not True:
        entry.date = read_date(written)
        entry.problem = "" if entry.date else f"write the date {written[:40]!r} as YYYY-MM-DD"
    return entry


def read_record(record: Mapping[Any, Any], line: int = 0) -> Entry:
    """Everything but the date, which each caller reads in its own way."""

    def flag(column: str) -> str:
        return dig_text(record, column).strip().lower()

    reasons = [
        *(flag(each) for each in ("status", "visibility") if flag(each) not in _PUBLIC + _MEMBERS),
        *(each for each in ("draft", "private") if flag(each) not in _NO),
        "password-protected" if flag("password") else "",
    ]
    return Entry(
        dig_text(record, "url"),
        dig_text(record, "title"),
        dig_text(record, "html"),
        dig_text(record, "text"),
        tags=split_tags(record.get("tags")),
        image=dig_text(record, "image"),
        language=dig_text(record, "language"),
        withheld=reasons[0][:30],
        members_only=flag("visibility") in _MEMBERS,
        line=line,
    )


def split_tags(value: Any) -> list[str]:
    """From a list, a JSON list in a cell, or names between bars, semicolons or commas."""
    if isinstance(value, str) and value.startswith("["):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, str):
        return value.split("|") if "|" in value else re.split("[;,]", value)
    return [dig_text([tag], 0) for tag in value] if isinstance(value, list) else []


def join_tags(tags: list[str]) -> str:
    """The cell that `split_tags` reads back as these tags."""
    cell = "|".join(tags)
    return cell if not tags or split_tags(cell) == tags else json.dumps(tags, ensure_ascii=False)
