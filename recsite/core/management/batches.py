"""Printing millions of rows, a column at a time. The text is the same as a row at a time."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recsite.core.importing.tables.dates import from_microseconds
from recsite.core.management.output import ManyRows, csv_cells


class Labels:
    """The texts that a column chooses from. Each is made safe for CSV once."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = texts

    @cached_property
    def cells(self) -> pa.Array:
        return pa.array(csv_cells(self.texts), pa.string())


class TextColumn(NamedTuple):
    labels: Labels
    places: np.ndarray

    def values(self) -> Iterable[Any]:
        return map(self.labels.texts.__getitem__, self.places.tolist())

    def cells(self) -> pa.Array:
        return self.labels.cells.take(self.places)


class TimeColumn(NamedTuple):
    microseconds: np.ndarray

    def values(self) -> Iterable[Any]:
        return map(from_microseconds, self.microseconds.tolist())

    def cells(self) -> pa.Array:
        """As `datetime.isoformat`, which leaves out a fraction of 0."""
        if (self.microseconds % 1_000_000).any():
            text = pa.array(self.microseconds, pa.timestamp("us")).cast(pa.string())
            text = pc.replace_substring(text, ".000000", "")
        else:
            text = pa.array(self.microseconds // 1_000_000, pa.timestamp("s")).cast(pa.string())
        return pc.binary_join_element_wise(pc.binary_replace_slice(text, 10, 11, "T"), "+00:00", "")


Batch = Sequence[TextColumn | TimeColumn]


class Batches(ManyRows):
    def __init__(self, batches: Iterable[Batch]) -> None:
        self._batches = batches

    def __iter__(self) -> Iterator[Sequence[Any]]:
        for batch in self._batches:
            yield from zip(*(column.values() for column in batch), strict=True)

    def write_csv(self, out: IO[str]) -> None:
        """One batch is printed while the next is read."""
        printing: Future[None] | None = None
        with ThreadPoolExecutor(1) as printer:
            for batch in self._batches:
                if printing:
                    printing.result()
                printing = printer.submit(_write_batch, batch, out)
        if printing:
            printing.result()


def _write_batch(batch: Batch, out: IO[str]) -> None:
    if lines := pc.binary_join_element_wise(*(column.cells() for column in batch), ","):
        as_one_list = pa.ListArray.from_arrays([0, len(lines)], lines)
        out.write(pc.binary_join(as_one_list, "\n")[0].as_py())
        out.write("\n")
