"""COPY's binary format, made from arrays with no Python for each row.

A row is its count of fields, then each field's length and value. NULL has length -1 and no value.
"""

from collections.abc import Sequence

import numpy as np

HEADER, TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"
TYPES = {
    "boolean": "?",
    "smallint": ">i2",
    "integer": ">i4",
    "bigint": ">i8",
    "double precision": ">f8",
}


def encode(types: Sequence[str | None], columns: Sequence[np.ndarray]) -> bytes:
    """Rows of these columns, which have these SQL types. NaN is NULL."""
    layout = [("", [("length", ">i4"), ("value", TYPES[str(each)])]) for each in types]
    rows = np.empty(len(columns[0]), [("count", ">i2"), *layout])
    rows["count"] = len(columns)
    is_sent = None
    for name, column in zip(rows.dtype.names[1:], columns, strict=True):  # type: ignore[index]
        cells, stored_as = rows[name], rows.dtype[name]["value"]
        _check_range(column, stored_as)
        cells["length"], cells["value"] = stored_as.itemsize, column
        if column.dtype.kind == "f" and (is_null := np.isnan(column)).any():
            cells["length"][is_null] = -1
            if is_sent is None:
                is_sent = np.ones((len(rows), rows.itemsize), np.bool_)
            start = rows.dtype.fields[name][1] + 4  # type: ignore[index]
            is_sent[is_null, start : start + stored_as.itemsize] = False
    sent = rows if is_sent is None else rows.view(np.uint8)[is_sent.ravel()]
    return b"".join([HEADER, sent.tobytes(), TRAILER])


def _check_range(column: np.ndarray, stored_as: np.dtype) -> None:
    """NumPy would wrap a number that Postgres refuses."""
    if stored_as.kind == "i" and not np.can_cast(column.dtype, stored_as):
        allowed = np.iinfo(stored_as)
        if not allowed.min <= column.min() <= column.max() <= allowed.max:
            raise OverflowError(f"A number does not fit in a column of {allowed.bits} bits.")
