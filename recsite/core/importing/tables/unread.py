"""Columns that no field claimed, which an importer looks over before it drops them."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from recsite.core.errors import UserError
from recsite.core.importing.tables import numbers
from recsite.core.importing.tables.batches import NO_VALUE
from recsite.core.importing.tables.columns import simplify, words_of
from recsite.core.importing.wording import listed, option

VALUES_QUOTED = 4
# A header with one of these words describes a row's subject or setting, and passes no verdict.
DESCRIPTIVE = frozenset(
    """id ids uid uuid key index idx row no nr num seq order position page line unnamed
    title name year month day week weekday hour minute date timestamp ts age gender sex
    device session visit platform os browser app version client agent source referrer channel
    country region city zip zipcode postcode language lang locale ip asn port host lat lon
    latitude longitude genre genres category tag tags season episode runtime length price
    occupation mobile adult bytes size ttl thread threads attempt run batch round split fold
    group cohort variant experiment campaign screen store shop tenant""".split()  # noqa: SIM905
)


@dataclass
class UnreadColumn:
    place: int
    header: str
    read_values: Callable[[bool], list[str]]

    @cached_property
    def words(self) -> set[str]:
        return {*words_of(self.header), simplify(self.header)}

    def is_named(self, words: Collection[str]) -> bool:
        return not self.words.isdisjoint(words)

    @property
    def is_descriptive(self) -> bool:
        """Also `visitorid`, but not `paid` or `valid`."""
        return self.is_named(DESCRIPTIVE) or any(
            word.endswith("id") and len(word) > len("invalid") for word in self.words
        )

    @cached_property
    def values(self) -> list[str]:
        """The distinct values near the top of the table, in lower case."""
        return _filled(self.read_values(False))

    @cached_property
    def first_values(self) -> list[str]:
        """The same, but read on for as long as the column is empty."""
        return self.values or _filled(self.read_values(True))

    @property
    def is_one_number(self) -> bool:
        """Such a column tells no row from another."""
        return len(self.numbers) == 1

    @property
    def has_gaps(self) -> bool:
        texts = self.read_values(False)
        return not texts or any(text.strip().lower() in NO_VALUE for text in texts)

    @cached_property
    def numbers(self) -> list[float]:
        """The values, if all are numbers."""
        with suppress(ValueError):
            return [numbers.parse_number(value) for value in self.values]
        return []


@dataclass(frozen=True)
class Doubt:
    """An unread column that may be this field."""

    column: UnreadColumn
    field: str
    # A sentence on another way to read it.
    otherwise: str = ""


def question(file: str, lacks: str, doubts: Sequence[Doubt]) -> UserError:
    """Ask about every such column at once, so that one answer settles the file for good."""
    sentences = [f"{file} has no column that is known to be {lacks}, so nothing was stored."]
    for doubt in doubts:
        header, values = doubt.column.header, doubt.column.first_values
        sentences.append(
            f"The column {header!r} ({listed(values, VALUES_QUOTED)}) looks like one."
            f" Give {option('column', f'{doubt.field}={header}')} if it is,"
            f" or {option('ignore_column', header)} if it does not matter."
            f" {doubt.otherwise}".rstrip()
        )
    return UserError(" ".join(sentences))


def _filled(texts: list[str]) -> list[str]:
    values = dict.fromkeys(text.strip().lower() for text in texts)
    return [value for value in values if value not in NO_VALUE]
