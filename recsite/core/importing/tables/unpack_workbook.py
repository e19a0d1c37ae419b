"""A program that turns the workbook on its standard input into rows of text.

calamine lays out a whole sheet before it tells its size, and a small file can span billions of
cells. So it runs here, in a process with limited memory, which imports nothing of the site.
"""

import json
import resource
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import Any

# The output is a series of parts: the sheet's number and a length, then that much JSON.
PART_HEADER = struct.Struct("<II")
CELLS_PER_PART = 200_000
CHARACTERS_PER_PART = 4_000_000
# Exit codes. With any other failure, memory has run out.
DAMAGED, TOO_MANY_CELLS, TOO_MUCH_TEXT = 3, 4, 5


def main(memory: int, cells: int, text: int) -> None:
    # A tighter limit that was inherited cannot be raised.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Not lazy: a failure to load would then come below, and be taken for a damaged workbook.
    from python_calamine import CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(sys.stdin.buffer)
        for number, name in enumerate(book.sheet_names):
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if (cells := cells - sheet.height * sheet.width) < 0:
                sys.exit(TOO_MANY_CELLS)
            for part in _parts(sheet) if sheet.start else ():
                content = json.dumps(part, ensure_ascii=False, separators=(",", ":")).encode()
                if (text := text - len(content)) < 0:
                    sys.exit(TOO_MUCH_TEXT)
                sys.stdout.buffer.write(PART_HEADER.pack(number, len(content)) + content)
            del sheet
    except MemoryError, SystemExit:
        raise
    # A panic in calamine is not an Exception.
    except BaseException as error:
        print(" ".join(str(error).split()), file=sys.stderr)
        sys.exit(TOO_MANY_CELLS if "Cell limit" in str(error) else DAMAGED)


def _parts(sheet: Any) -> Iterator[list[tuple[int, list[str]]]]:
    """The rows that hold anything, each with its number."""
    part, characters = [], 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if cells.count("") < len(cells):
            texts = [cell if type(cell) is str else _text(cell) for cell in cells]
            part.append((number, texts))
            characters += sum(map(len, texts))
            if len(part) * len(cells) >= CELLS_PER_PART or characters >= CHARACTERS_PER_PART:
                yield part
                part, characters = [], 0
    if part:
        yield part


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool):
        return str(value).lower()
    return value.isoformat() if isinstance(value, date) else str(value)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
