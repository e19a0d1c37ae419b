"""A text file's rows."""

import codecs
import csv
import io
import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
lazy import charset_normalizer

from recsite.core import limits
from recsite.core.errors import TooLargeError, UserError
from recsite.core.importing.sources import SourceFile
from recsite.core.importing.tables.blocks import Block, Line, OnRead, block_of

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
SAMPLE_BYTES = 8 * limits.MB
BLOCK_CHARACTERS = 8 * limits.MB
# Stands in for "::", since both parsers take a separator of one character.
UNIT_SEPARATOR = "\x1f"
NAME_THE_ENCODING = "Name its encoding with `--encoding`."

csv.field_size_limit(limits.ROW_CHARACTERS)


class TextGrid:
    def __init__(self, file: SourceFile, encoding: str | None) -> None:
        self.file = file
        self.encoding = _checked(encoding) if encoding else _detect_encoding(file)

    def head(self, separator: str) -> list[Line]:
        """The first lines that hold anything, each read by itself."""
        with self._text() as text:
            numbered = enumerate(iter(lambda: self._line(text), ""), start=1)
            filled = ((number, line) for number, line in numbered if line.strip(",;| \t\r\n"))
            return [
                Line(number, next(_csv([line], separator)))
                for number, line in itertools.islice(filled, limits.ROWS_ABOVE_HEADER)
            ]

    def lines(self, separator: str, on_read: OnRead = None) -> Iterator[Line]:
        with self._text(on_read) as text:
            for line, _ in self._spans(iter(lambda: self._line(text), ""), separator, after=0):
                yield line

    def blocks(self, separator: str, after: int, width: int, on_read: OnRead) -> Iterator[Block]:
        """The rows below line `after`."""
        with self._text(on_read) as text:
            for _ in range(after):
                self._line(text)
            while content := text.read(BLOCK_CHARACTERS) + self._line(text):
                if block := _regular_block(content, separator, after, width):
                    after += len(block.lines)
                    yield block
                    continue
                lines = io.StringIO(content, newline="").readlines()
                last = after + len(lines)
                # A quoted cell may run on past this block's last line.
                source = itertools.chain(lines, iter(lambda: self._line(text), ""))
                rows = []
                for line, ends_at in self._spans(source, separator, after):
                    rows.append(line)
                    if ends_at >= last:
                        after = ends_at
                        break
                yield block_of(rows, width)

    def _spans(
        self, lines: Iterable[str], separator: str, after: int
    ) -> Iterator[tuple[Line, int]]:
        """Each record with the number of its last line."""
        ran_out: list[bool] = []
        reader = _csv(itertools.chain(lines, _noting(ran_out)), separator)
        first = after + 1
        try:
            for cells in reader:
                # The reader asks for a line past the end only while it is inside quotes.
                if ran_out:
                    raise csv.Error
                yield Line(first, cells), after + reader.line_num
                first = after + reader.line_num + 1
        except csv.Error:
            raise UserError(
                f"{self.file.name} line {first}: a quotation mark is never closed."
            ) from None

    def _line(self, text: IO[str]) -> str:
        line = text.readline(limits.ROW_CHARACTERS + 1)
        if len(line) > limits.ROW_CHARACTERS:
            raise TooLargeError(
                f"{self.file.name} has a line of over {limits.ROW_CHARACTERS:,} characters."
            )
        return line

    @contextmanager
    def _text(self, on_read: OnRead = None) -> Iterator[IO[str]]:
        codec = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        try:
            with self.file.open(on_read) as stream:
                yield io.TextIOWrapper(stream, codec, newline="")
        except UnicodeError:
            raise UserError(
                f"{self.file.name} is not all {self.encoding} text. {NAME_THE_ENCODING}"
            ) from None


def _checked(encoding: str) -> str:
    try:
        "".encode(encoding)
        return codecs.lookup(encoding).name
    except LookupError, ValueError:
        raise UserError(f"{encoding!r} is not an encoding. Try utf-8, utf-16 or cp1252.") from None


def _detect_encoding(file: SourceFile) -> str:
    with file.open() as stream:
        sample = stream.read(SAMPLE_BYTES)
    if len(sample) == SAMPLE_BYTES:
        # End on a whole character.
        sample = sample.rstrip(bytes(range(0x80, 0x100)))
        sample += b"\0" * (len(sample) % 2)
    matches = charset_normalizer.from_bytes(sample, cp_isolation=ENCODINGS, threshold=100)
    # Its own ranking, by how natural the text looks, takes some small UTF-8 files for cp1252.
    match = min(matches, key=lambda each: ENCODINGS.index(each.encoding), default=None)
    if match is None:
        raise UserError(
            f"{file.name} is not UTF-8, UTF-16 or Windows-1252 text. {NAME_THE_ENCODING}"
        )
    return codecs.lookup(match.encoding).name


def _csv(lines: Iterable[str], separator: str) -> Any:
    if separator == "::":
        lines = (line.replace("::", UNIT_SEPARATOR) for line in lines)
        return csv.reader(lines, delimiter=UNIT_SEPARATOR, quoting=csv.QUOTE_NONE)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _noting(ran_out: list[bool]) -> Iterator[str]:
    ran_out.append(True)
    yield from ()


def _regular_block(content: str, separator: str, after: int, width: int) -> Block | None:
    """Lines with no quotes and `width` cells each, which Arrow reads many times faster."""
    if '"' in content or separator == " ":
        return None
    if separator == "::":
        content, separator = content.replace("::", UNIT_SEPARATOR), UNIT_SEPARATOR
    names = [str(place) for place in range(width)]
    data = content.encode()
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    lines = np.arange(after + 1, after + 1 + table.num_rows)
    return Block(lines, [column.combine_chunks() for column in table.columns])
