"""The columns that an importer asks for, and how a header is matched to them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from recsite.core.errors import UserError
from recsite.core.importing.understanding import Understanding
from recsite.core.importing.wording import listed, option

# RecBole's files give each column's type after its name.
TYPE_SUFFIX = re.compile(r":(token|float)(_seq)?$")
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
    # False where the field's own name, as a header, could mean something else.
    by_name: bool = True


@dataclass(frozen=True)
class ReadOptions:
    """What the user may say about an import's files, and what the import then made of them."""

    encoding: str | None = None
    date_order: str | None = None  # "dmy" or "mdy"
    decimal: str | None = None  # "." or ","
    # The header of the column to read as each field.
    columns: Mapping[str, str] = field(default_factory=dict)
    ignored: Sequence[str] = ()
    dry_run: bool = False
    understanding: Understanding = field(default_factory=Understanding)

    def require_applied(self) -> None:
        """Once the tables are open: a chosen column that none of them has is a mistake."""
        tables = self.understanding.tables.values()
        columns = [column for table in tables for column in table.columns]
        fields = list(dict.fromkeys(name for table in tables for name in table.fields))
        for name, header in self.columns.items():
            given = option("column", f"{name}={header}")
            if not tables:
                raise UserError(f"This is not a table with a header, so {given} does not apply.")
            if name not in fields:
                raise UserError(f"{given} names no field. The fields are {', '.join(fields)}.")
            if not any(each.field == name and is_named(each.header, header) for each in columns):
                found = listed(column.header for column in columns)
                raise UserError(f"{given} names no column. The columns are {found}.")


def read_options(given: Mapping[str, Any]) -> ReadOptions:
    """From a command's options, a route's parameters or a form's fields."""
    columns = read_pairs("column", given.get("column") or (), "FIELD=HEADER")
    ignored = given.get("ignore_column") or ()
    headers = list(columns.values())
    for header in headers:
        if headers.count(header) > 1 or header in ignored:
            raise UserError(f"The column {header!r} is given two meanings. Give it one.")
    return ReadOptions(
        encoding=given.get("encoding") or None,
        date_order=given.get("date_order") or None,
        decimal=given.get("decimal") or None,
        columns={name.lower().replace("-", "_"): header for name, header in columns.items()},
        ignored=ignored,
        dry_run=bool(given.get("dry_run")),
    )


def read_pairs(name: str, texts: Iterable[str], shape: str) -> dict[str, str]:
    """The values of a repeated option of the shape KEY=VALUE."""
    pairs: dict[str, str] = {}
    for text in texts:
        key, _, value = map(str.strip, text.partition("="))
        if not (key and value):
            raise UserError(f"Write each value of `--{name}` as {shape}, not as {text!r}.")
        if pairs.setdefault(key, value) != value:
            raise UserError(f"{key!r} is given twice in `--{name}`, in two ways.")
    return pairs


def simplify(header: str) -> str:
    return re.sub(r"[\W_]+", "", TYPE_SUFFIX.sub("", header.strip()).casefold())


def words_of(header: str) -> list[str]:
    """`avgUserRating10` is avg, user, rating and 10."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", TYPE_SUFFIX.sub("", header))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def headings(header: Sequence[str]) -> list[str]:
    """A column with no header goes by its number, as `#3`."""
    return [cell.strip() or f"#{place}" for place, cell in enumerate(header, 1)]


def is_named(heading: str, name: str) -> bool:
    return heading == name or simplify(heading) == simplify(name) != ""


def places_named(names: Iterable[str], header: Sequence[str]) -> list[int]:
    """Where these headers stand. One that is written just so goes before one that is like it."""
    written = headings(header)
    return [
        place
        for name in names
        for place, heading in enumerate(written)
        if (heading == name if name in written else is_named(heading, name))
    ]


def positions(
    columns: Sequence[Column], header: Sequence[str], options: ReadOptions
) -> dict[str, int]:
    """Where each column stands in this row: as the user chose, or else by its spellings."""
    found = {
        column.name: places[0]
        for column in columns
        if column.name in options.columns
        and (places := places_named([options.columns[column.name]], header))
    }
    names: list[str | None] = [simplify(cell) for cell in header]
    for place in [*found.values(), *places_named(options.ignored, header)]:
        names[place] = None
    for column in columns:
        spellings = map(simplify, [*column.spellings] + [column.name] * column.by_name)
        places = [names.index(spelling) for spelling in spellings if spelling in names]
        if free := [place for place in places if place not in found.values()]:
            found.setdefault(column.name, free[0])
    return found


def refuse_repeats(file: str, header: Sequence[str], used: Iterable[int]) -> None:
    names = [simplify(cell) for cell in header]
    for place in used:
        if names[place] and names.count(names[place]) > 1:
            raise UserError(
                f"{file} has two columns named {header[place]!r}. Rename or remove one."
            )
