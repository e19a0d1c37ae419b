"""A spreadsheet's rows."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import weakref
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from typing import IO

from recsite.core import limits
from recsite.core.errors import TooLargeError, UserError
from recsite.core.importing.sources import SourceFile, most_unpacked
from recsite.core.importing.tables import unpack_workbook
from recsite.core.importing.tables.blocks import Block, Line, OnRead, block_of
from recsite.core.importing.tables.unpack_workbook import DAMAGED, PART_HEADER, TOO_MANY_CELLS

ADVICE = "Delete any stray cell far from the table, or save it as CSV."


class WorkbookGrid:
    """One sheet. A line is a row of the sheet. `parts` are offsets and lengths in `unpacked`."""

    encoding = "workbook"

    def __init__(self, unpacked: IO[bytes], parts: list[tuple[int, int]]) -> None:
        self._unpacked, self._parts = unpacked, parts

    def head(self, separator: str) -> list[Line]:
        return self._head

    def lines(self, separator: str, on_read: OnRead = None) -> Iterator[Line]:
        return chain.from_iterable(self._read_parts())

    def blocks(self, separator: str, after: int, width: int, on_read: OnRead) -> Iterator[Block]:
        for part in self._read_parts():
            if rows := [line for line in part if line.number > after]:
                yield block_of(rows, width)

    @cached_property
    def _head(self) -> list[Line]:
        return list(islice(self.lines(""), limits.ROWS_ABOVE_HEADER))

    def _read_parts(self) -> Iterator[list[Line]]:
        for offset, length in self._parts:
            rows = json.loads(os.pread(self._unpacked.fileno(), length, offset))
            yield list(map(Line._make, rows))


# An importer opens a file once for each format that it tries.
_sheets: weakref.WeakKeyDictionary[SourceFile, list[WorkbookGrid]] = weakref.WeakKeyDictionary()


def sheets_of(file: SourceFile) -> list[WorkbookGrid]:
    """The sheets that hold anything."""
    if file not in _sheets:
        unpacked = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(file, unpacked.close)
        _unpack(file, unpacked)
        parts = defaultdict(list)
        unpacked.seek(0)
        while header := unpacked.read(PART_HEADER.size):
            sheet, length = PART_HEADER.unpack(header)
            parts[sheet].append((unpacked.tell(), length))
            unpacked.seek(length, os.SEEK_CUR)
        _sheets[file] = [WorkbookGrid(unpacked, each) for each in parts.values()]
    return _sheets[file]


def _unpack(file: SourceFile, output: IO[bytes]) -> None:
    memory = limits.WORKBOOK_MEMORY + limits.WORKBOOK_MEMORY_PER_BYTE * file.packed_size
    bounds = memory, limits.WORKBOOK_CELLS, most_unpacked(file.packed_size)
    command = [sys.executable, "-P", unpack_workbook.__file__, *map(str, bounds)]
    with tempfile.TemporaryFile() as book:
        with file.open() as stream:
            shutil.copyfileobj(stream, book)
        if _unzipped_size(book) > limits.WORKBOOK_UNPACKED_BYTES:
            raise TooLargeError(f"{file.name} is too large a workbook. Save it as CSV.")
        os.lseek(book.fileno(), 0, os.SEEK_SET)
        done = subprocess.run(command, stdin=book, stdout=output, stderr=subprocess.PIPE)
    if done.returncode == DAMAGED:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise UserError(f"{file.name} cannot be read as a workbook: {reason}.")
    if done.returncode == TOO_MANY_CELLS:
        raise TooLargeError(
            f"{file.name} spans over {limits.WORKBOOK_CELLS:,} cells, counting empty ones. {ADVICE}"
        )
    if done.returncode:
        raise TooLargeError(
            f"{file.name} needs too much memory for a workbook of its size. {ADVICE}"
        )


def _unzipped_size(book: IO[bytes]) -> int:
    book.flush()
    # An .xls is no zip, and calamine says best what is wrong with a damaged one.
    with suppress(zipfile.BadZipFile, NotImplementedError, ValueError):
        return sum(member.file_size for member in zipfile.ZipFile(book).infolist())
    return book.seek(0, os.SEEK_END)
