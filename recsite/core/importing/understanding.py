"""How an import took its files: what a dry run prints, and the console's preview shows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from itertools import islice
from typing import Any

ROWS_SHOWN = 5
LONGEST_SHOWN = 80


@dataclass
class ColumnView:
    header: str
    values: list[str]
    # The field that it is read as, if any.
    field: str = ""
    # Whether the import stopped to ask about it.
    in_doubt: bool = False


@dataclass
class TableView:
    file: str
    columns: list[ColumnView]
    # Every field that the importer can read from such a table.
    fields: list[str]


@dataclass
class Understanding:
    """Filled in as files are read, so it also shows how far a refused import came."""

    tables: dict[str, TableView] = field(default_factory=dict)
    first_rows: list[dict[str, str]] = field(default_factory=list)

    def add_rows(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """Keep the first few records, as they would be stored. Later calls add nothing."""
        if not self.first_rows:
            self.first_rows = [
                {name: shortened(value) for name, value in row.items()}
                for row in islice(rows, ROWS_SHOWN)
            ]

    def as_json(self) -> dict[str, Any]:
        """Rows are lists under one header, since Postgres keeps no order among an object's keys."""
        header = list(dict.fromkeys(name for row in self.first_rows for name in row))
        rows = [[row.get(name, "") for name in header] for row in self.first_rows]
        return {
            "tables": list(map(asdict, self.tables.values())),
            "first rows": [header, *rows] if rows else [],
        }

    def lines(self) -> Iterator[str]:
        for table in self.tables.values():
            yield f"The columns of {table.file}:"
            width = max(len(column.header) for column in table.columns)
            for column in table.columns:
                unread = "in doubt" if column.in_doubt else "ignored"
                meaning = f"read as {column.field}" if column.field else unread
                yield f"  {column.header:{width}}  {meaning}"
        if self.first_rows:
            yield "The first rows, as understood:"
        for row in self.first_rows:
            yield "  " + ", ".join(f"{name}: {value}" for name, value in row.items() if value)


def shortened(value: Any) -> str:
    text = "" if value is None else " ".join(str(value).split())
    return text if len(text) <= LONGEST_SHOWN else text[: LONGEST_SHOWN - 1] + "…"
