"""Ratings that name their own scale: 4/5, ★★★½, or a header such as "Score (out of 10)"."""

import re

import numpy as np

from recsite.core.importing.tables.batches import Batch
from recsite.core.importing.tables.numbers import parse_number
from recsite.core.importing.tables.reading import Table

STAR_SCALE = 5
DRAWN = re.compile(r"[★⭐☆*½\ufe0f]+")
SPELLED = re.compile(r"(\d+(?:[.,]\d+)?) ?(?:stars?|(?:/|out of) ?([1-9]\d*))", re.IGNORECASE)
IN_HEADER = re.compile(r"(?:out of|/|\b[01] ?(?:-|–|to)) ?([1-9]\d{0,2})\b", re.IGNORECASE)


def is_written(text: str) -> bool:
    return bool(DRAWN.fullmatch(text) or SPELLED.fullmatch(text))


def stated_scale(table: Table) -> int | None:
    if "rating" not in table:
        return None
    for text in table.look_at(table.places["rating"]).values:
        if (spelled := SPELLED.fullmatch(text)) and spelled[2]:
            return int(spelled[2])
        if DRAWN.fullmatch(text):
            return STAR_SCALE
    named = IN_HEADER.search(f"{table.heading('rating')} {table.unit('rating')}")
    return int(named[1]) if named else None


def read(batch: Batch, scale: int | None) -> np.ndarray:
    """A rating that names another scale than the table's is converted."""

    def parse(text: str) -> float:
        if DRAWN.fullmatch(text):
            rating, top = sum(map(text.count, "★⭐*")) + text.count("½") / 2, STAR_SCALE
        elif spelled := SPELLED.fullmatch(text):
            rating, top = parse_number(spelled[1]), int(spelled[2] or 0)
        else:
            return batch.number_in("rating", text)
        return rating * scale / top if scale and top else rating

    table = batch.table
    if any(map(is_written, table.look_at(table.places["rating"]).values)):
        return batch.parsed("rating", parse, np.nan, "a rating")
    return batch.numbers("rating")
