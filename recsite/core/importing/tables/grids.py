"""A file's rows of cells, whether it is text or a workbook."""

from recsite.core.errors import UserError
from recsite.core.importing.sources import ZIP_MAGIC, SourceFile
from recsite.core.importing.tables.text import TextGrid
from recsite.core.importing.tables.workbook import WorkbookGrid, sheets_of

SEPARATORS = (",", "\t", ";", "|", "::", " ")
WORKBOOK_MAGIC = (ZIP_MAGIC, b"\xd0\xcf\x11\xe0")

Grid = TextGrid | WorkbookGrid


def open_grids(file: SourceFile, encoding: str | None = None) -> list[Grid]:
    """A text file's one grid, or a workbook's sheets."""
    with file.open() as stream:
        start = stream.read(4)
    grids: list[Grid] = []
    if start.startswith(WORKBOOK_MAGIC):
        grids += sheets_of(file)
    elif start.startswith((b'{"', b"[{")):
        raise UserError(f"{file.name} is JSON. Give a table, such as CSV or a workbook.")
    elif start:
        grids.append(TextGrid(file, encoding))
    if not grids:
        raise UserError(f"{file.name} is empty.")
    return grids
