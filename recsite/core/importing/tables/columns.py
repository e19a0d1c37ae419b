"""The columns that an importer asks for, and how a header is matched to them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from recsite.core.errors import UserError

USER_SPELLINGS = ("user_id", "user", "uid", "user_name")
TIME_SPELLINGS = (
    "timestamp",
    "time",
    "date",
    "datetime",
    "unix_time",
    "ts",
    "created_at",
    "created",
)


@dataclass(frozen=True)
class Column:
    """`spellings` are the headers that mean it, best first. Case and punctuation do not count."""

    name: str
    spellings: Sequence[str] = ()
    required: bool = False


@dataclass(frozen=True)
class ReadOptions:
    """What the user may say about a file that does not say it itself."""

    encoding: str | None = None
    date_order: str | None = None  # "dmy" or "mdy"
    decimal: str | None = None  # "." or ","


def read_options(given: Mapping[str, Any]) -> ReadOptions:
    """From a command's options or a form's fields."""
    return ReadOptions(*(given.get(name) or None for name in ("encoding", "date_order", "decimal")))


def simplify(header: str) -> str:
    return re.sub(r"[\W_]+", "", header.casefold())


def positions(columns: Sequence[Column], header: Sequence[str]) -> dict[str, int]:
    """Where each column stands in this row, for those that it names."""
    names = [simplify(cell) for cell in header]
    found: dict[str, int] = {}
    for column in columns:
        spellings = map(simplify, (*column.spellings, column.name))
        places = (names.index(spelling) for spelling in spellings if spelling in names)
        if (
            place := next((each for each in places if each not in found.values()), None)
        ) is not None:
            found[column.name] = place
    return found


def refuse_repeats(file: str, header: Sequence[str], used: Sequence[int]) -> None:
    names = [simplify(cell) for cell in header]
    for place in used:
        if names.count(names[place]) > 1:
            raise UserError(
                f"{file} has two columns named {header[place]!r}. Rename or remove one."
            )
