"""Going through a whole table in short queries, which hold nothing open."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Max, Model, QuerySet

from recsite.core.progress import Progress

ROWS_PER_QUERY = 10_000


def in_key_order(rows: QuerySet[Any, Any]) -> Iterator[Any]:
    """Every row of a `values_list("pk", …)`."""
    page = list(rows.order_by("pk")[:ROWS_PER_QUERY])
    while page:
        yield from page
        page = list(rows.filter(pk__gt=page[-1][0]).order_by("pk")[:ROWS_PER_QUERY])


def key_ranges(
    model: type[Model], size: int, progress: Progress, label: str
) -> Iterator[tuple[int, int]]:
    """Spans of primary keys, each after one key and up to another, that cover the table."""
    last = model._default_manager.aggregate(last=Max("pk", default=0))["last"]
    progress.step(label, total=last)
    for after in range(0, last, size):
        yield after, after + size
        progress.advance(size)
