"""A file's rows of cells, whether it is text or a workbook."""

import re

from recsite.core.errors import UserError
from recsite.core.importing.sources import ZIP_MAGIC, SourceFile
from recsite.core.importing.tables.text import TextGrid
from recsite.core.importing.tables.workbook import WorkbookGrid, sheets_of

SEPARATORS = (",", "\t", ";", "|", "::", " ")
WORKBOOK_MAGIC = (ZIP_MAGIC, b"\xd0\xcf\x11\xe0")
# Files that are given by mistake, by their first bytes.
NO_TABLES = {
    "JSON": rb'(\xef\xbb\xbf)?(\[\s*\{|\{\s*")',
    "XML or HTML": rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html)",
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*",
    "a video or a picture": rb"\0\0\0.ftyp",
    "a PDF": rb"%PDF-",
    "a Parquet file": rb"PAR1",
    "a SQLite database": rb"SQLite format 3",
    "an archive other than .zip or .gz": rb"7z\xbc\xaf|Rar!|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd",
}

Grid = TextGrid | WorkbookGrid


def open_grids(file: SourceFile, encoding: str | None = None) -> list[Grid]:
    """A text file's one grid, or a workbook's sheets."""
    with file.open() as stream:
        start = stream.read(16)
    grids: list[Grid] = []
    if start.startswith(WORKBOOK_MAGIC):
        grids += sheets_of(file)
    elif kind := next((name for name, magic in NO_TABLES.items() if re.match(magic, start)), None):
        raise UserError(f"{file.name} is {kind}. Give a table, such as CSV or a workbook.")
    elif start:
        grids.append(TextGrid(file, encoding))
    if not grids:
        raise UserError(f"{file.name} is empty.")
    return grids
